# What the benchmarks compare Shoal with: ordinary C++, built as its author would for this machine.
foreach(name models distributions kalman)
  add_executable(plain-${name} plain/${name}.cpp)
  target_compile_options(plain-${name} PRIVATE -O2 -march=native)
endforeach()
