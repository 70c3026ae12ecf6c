# Writes the C++ file OUTPUT, which holds the text of FILES under their paths relative to FOLDER.
set(entries "")
foreach(path ${FILES})
  file(READ ${path} text)
  file(RELATIVE_PATH name ${FOLDER} ${path})
  string(APPEND entries "      {\"${name}\", R\"shoal_text(${text})shoal_text\"},\n")
endforeach()
file(WRITE ${OUTPUT} "#include \"frontend/syntax/library.h\"

std::vector<shoal::frontend::LibraryFile> shoal::frontend::libraryFiles() {
  return {\n${entries}  };
}
")
