# Built executables link this library and need only glibc, so all else here is static or header-only.
find_library(SHOAL_BOOST_CONTEXT libboost_context.a REQUIRED)
shoal_library(shoal_rt shoal_support ${SHOAL_BOOST_CONTEXT} mvec m pthread dl)
