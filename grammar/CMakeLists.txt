find_program(ANTLR antlr4 REQUIRED)
find_path(ANTLR_INCLUDE antlr4-runtime.h PATH_SUFFIXES antlr4-runtime REQUIRED)
find_library(ANTLR_RUNTIME libantlr4-runtime.a REQUIRED)

set(generated ShoalLexer.cpp ShoalLexer.h ShoalParser.cpp ShoalParser.h)
add_custom_command(
  OUTPUT ${generated}
  COMMAND ${ANTLR} -Dlanguage=Cpp -Werror -no-listener -package shoal::grammar -Xexact-output-dir
          -o ${CMAKE_CURRENT_BINARY_DIR} ${CMAKE_CURRENT_SOURCE_DIR}/Shoal.g4
  DEPENDS Shoal.g4
  COMMENT "Generating the parser")

add_library(shoal_grammar STATIC ${generated})
target_include_directories(shoal_grammar SYSTEM PUBLIC ${ANTLR_INCLUDE} ${CMAKE_CURRENT_BINARY_DIR})
target_compile_options(shoal_grammar PRIVATE -O1 -fno-char8_t -w)
target_link_libraries(shoal_grammar PUBLIC ${ANTLR_RUNTIME})
