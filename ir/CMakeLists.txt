shoal_library(shoal_ir shoal_support)
