# The fixture of every test that goes through the command.
add_library(shoal_test_shell STATIC shell.cpp)
target_compile_options(shoal_test_shell PRIVATE -O0)
target_compile_definitions(shoal_test_shell PUBLIC SHOAL_SOURCE="${PROJECT_SOURCE_DIR}"
                                                   SHOAL_BUILD="${PROJECT_BINARY_DIR}")
target_link_libraries(shoal_test_shell PUBLIC shoal_support GTest::gtest)
add_dependencies(shoal_test_shell shoal)

shoal_unit_tests(cli_test shoal_test_shell)
