add_executable(shoal main.cpp commands.cpp compiler.cpp)
target_compile_definitions(shoal PRIVATE SHOAL_VERSION="${PROJECT_VERSION}")
target_link_libraries(shoal PRIVATE shoal_frontend shoal_passes shoal_codegen shoal_rt)
