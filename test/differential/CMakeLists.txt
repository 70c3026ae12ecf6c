shoal_unit_tests(differential_test shoal_test_shell)
target_sources(differential_test PRIVATE conjugate.cpp generator.cpp series.cpp)
