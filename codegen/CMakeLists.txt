find_package(LLVM 19.1 REQUIRED CONFIG HINTS /usr/lib/llvm-19)
llvm_map_components_to_libnames(llvm_libraries orcjit x86codegen scalaropts)

shoal_library(shoal_codegen shoal_ir shoal_rt)
target_include_directories(shoal_codegen SYSTEM PRIVATE ${LLVM_INCLUDE_DIRS})
target_link_libraries(shoal_codegen PRIVATE ${llvm_libraries} ${CMAKE_DL_LIBS})
# The generator spends its time inside LLVM, so optimising it harder would only slow the build.
target_compile_options(shoal_codegen PRIVATE -O1 -fno-rtti)

# The JIT finds the runtime's functions in the running program, by name.
target_link_options(shoal_codegen INTERFACE "LINKER:--undefined-glob=shoal_*"
                    "LINKER:--export-dynamic-symbol=shoal_*")
