shoal_unit_tests(library_test shoal_test_shell)
target_sources(library_test PRIVATE families.cpp)
