add_executable(shoal-opt main.cpp)
target_link_libraries(shoal-opt PRIVATE shoal_passes)
