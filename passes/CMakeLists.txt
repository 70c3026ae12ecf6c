shoal_library(shoal_passes shoal_ir)
