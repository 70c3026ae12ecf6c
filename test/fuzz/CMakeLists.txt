# libFuzzer targets, which test/fuzz/run builds and runs. They are declared in every build, though never part of
# `all`, so that clang-tidy knows how to read them.
function(shoal_fuzzer name)
  add_executable(fuzz_${name} EXCLUDE_FROM_ALL ${name}.cpp)
  target_link_libraries(fuzz_${name} PRIVATE ${ARGN})
  target_link_options(fuzz_${name} PRIVATE -fsanitize=fuzzer)
endfunction()

shoal_fuzzer(frontend shoal_frontend)
shoal_fuzzer(data shoal_frontend shoal_rt)
