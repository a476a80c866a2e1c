# The end-to-end tests look for this library beside the binary.
add_library(pacer MODULE pacer.cc)
set_target_properties(pacer PROPERTIES PREFIX "" LIBRARY_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}")
add_dependencies(accelstat pacer)
