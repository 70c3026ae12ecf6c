shoal_unit_tests(frontend_test shoal_frontend)
target_compile_definitions(frontend_test PRIVATE SHOAL_SOURCE_DIR="${PROJECT_SOURCE_DIR}")

# Each program checks itself with `assert`.
if(TARGET shoal)
  file(GLOB programs CONFIGURE_DEPENDS programs/*.ppl)
  foreach(program ${programs})
    cmake_path(GET program STEM name)
    add_test(NAME language_${name} COMMAND shoal run ${program} --method smc --particles 50 --seed 1)
  endforeach()
endif()
