# The suite lives beside the checkout. Globbing for it makes the build notice when it comes or goes.
file(GLOB suite CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/../shared/conformance/check)
if(suite)
  add_test(NAME conformance COMMAND ${suite} $<TARGET_FILE:shoal> core errors universal mcmc structure debugger)
  set_tests_properties(conformance PROPERTIES PROCESSORS 2)
endif()
