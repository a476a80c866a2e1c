# The stand-in for NVIDIA's library. The simulator looks for it beside the binary.
add_library(nvml_stand_in SHARED stand_in.cc state.cc)
find_package(Threads REQUIRED)
target_link_libraries(nvml_stand_in PRIVATE Threads::Threads ${CMAKE_DL_LIBS})
set_target_properties(nvml_stand_in PROPERTIES
  PREFIX ""
  SUFFIX .so
  CXX_VISIBILITY_PRESET hidden
  LIBRARY_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}")
if(NOT ACCELSTAT_TESTS)
  set_target_properties(nvml_stand_in PROPERTIES EXCLUDE_FROM_ALL ON)
endif()
