shoal_unit_tests(data_test shoal_frontend shoal_rt)
target_sources(data_test PRIVATE read.cpp)
