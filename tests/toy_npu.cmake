# Builds accelstat_toy_npu, which is accelstat with one more chip, by the two lines that a real chip
# needs. tests/e2e/test_toy_npu.py runs it.

# The line for platform/CMakeLists.txt. Nothing in accelstat itself refers to the new object, so the
# linker leaves it out of that binary.
add_subdirectory(toy_npu)

# The line for the registry goes into a copy, which the linker prefers to the library's own.
set(registry "${PROJECT_SOURCE_DIR}/platform/probes/registry.cc")
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS "${registry}")
file(READ "${registry}" text)
string(REPLACE "  return specs;" "  ADD_PROBE(ToyNpuProbeSpec);\n  return specs;" text "${text}")
file(GENERATE OUTPUT toy_npu_registry.cc CONTENT "${text}")

add_executable(accelstat_toy_npu
  "${PROJECT_SOURCE_DIR}/exporter/main.cc" "${CMAKE_CURRENT_BINARY_DIR}/toy_npu_registry.cc")
target_link_libraries(accelstat_toy_npu PRIVATE accelstat_exporter)
set_target_properties(accelstat_toy_npu PROPERTIES RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}")
