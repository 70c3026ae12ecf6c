add_subdirectory(${PROJECT_SOURCE_DIR}/grammar ${PROJECT_BINARY_DIR}/grammar)

shoal_library(shoal_frontend shoal_ir)
target_link_libraries(shoal_frontend PRIVATE shoal_grammar)

set(library ${PROJECT_SOURCE_DIR}/rt/library)
file(GLOB_RECURSE library_files CONFIGURE_DEPENDS ${library}/*.ppl)
add_custom_command(
  OUTPUT library_files.cpp
  COMMAND ${CMAKE_COMMAND} -DFOLDER=${library} "-DFILES=${library_files}" -DOUTPUT=library_files.cpp
          -P ${CMAKE_CURRENT_SOURCE_DIR}/embed_library.cmake
  DEPENDS embed_library.cmake ${library_files}
  COMMENT "Embedding the library"
  VERBATIM)
target_sources(shoal_frontend PRIVATE library_files.cpp)
