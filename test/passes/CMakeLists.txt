add_test(NAME passes COMMAND /usr/bin/python3 /usr/lib/llvm-19/build/utils/lit/lit.py --succinct --verbose
                             -Dbuild=${PROJECT_BINARY_DIR} ${CMAKE_CURRENT_SOURCE_DIR})
