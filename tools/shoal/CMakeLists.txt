add_executable(shoal main.cpp commands.cpp compiler.cpp listing.cpp)
target_compile_definitions(shoal PRIVATE SHOAL_VERSION="${PROJECT_VERSION}")
target_link_libraries(shoal PRIVATE shoal_frontend shoal_passes shoal_codegen shoal_rt)

# For a quick start, the loader has no C++ library to bind. The program must stay position-independent, since
# JITLink 19 miscompiles calls to addresses below 4 GB.
if(NOT SHOAL_SANITIZE)
  target_link_options(shoal PRIVATE -static-libstdc++ -static-libgcc -Wl,--as-needed)
endif()

# `shoal build` finds the runtime in ../lib/shoal.
install(TARGETS shoal DESTINATION bin)
install(TARGETS shoal_rt shoal_support DESTINATION lib/shoal)
install(DIRECTORY ${PROJECT_SOURCE_DIR}/docs ${PROJECT_SOURCE_DIR}/examples DESTINATION share/doc/shoal)
install(FILES ${PROJECT_SOURCE_DIR}/README.md DESTINATION share/doc/shoal)

set(CPACK_GENERATOR DEB)
set(CPACK_PACKAGE_NAME shoal)
set(CPACK_PACKAGE_CONTACT "The Shoal project")
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "Compiler for probabilistic programs")
set(CPACK_PACKAGE_DESCRIPTION "Shoal compiles a model to vectorised machine code, and runs inference on it.")
set(CPACK_STRIP_FILES ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION science)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_DEPENDS "g++, libboost-context1.81-dev")  # what `shoal build` links with
include(CPack)
