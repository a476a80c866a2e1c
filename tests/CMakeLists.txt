add_executable(unit_tests
  exporter/csv_test.cc
  exporter/fallback_watch_test.cc
  exporter/headline_test.cc
  exporter/http_test.cc
  exporter/keys_test.cc
  exporter/live_view_test.cc
  exporter/overview_test.cc
  exporter/replay_test.cc
  exporter/run_sampler_test.cc
  exporter/run_test.cc
  exporter/table_test.cc
  metrics/assembler_test.cc
  metrics/catalog_test.cc
  metrics/counter_property_test.cc
  metrics/counter_test.cc
  metrics/late_counts_test.cc
  metrics/meter_test.cc
  metrics/snapshot_json_test.cc
  platform/capture/capture_test.cc
  platform/faults_test.cc
  platform/gaps_test.cc
  platform/linux/fdinfo_test.cc
  platform/linux/pci_names_test.cc
  platform/linux/proc_files_test.cc
  platform/linux/shared_readers_test.cc
  platform/os/fd_cache_test.cc
  platform/os/library_test.cc
  platform/os/supervisor_test.cc
  platform/probes/amd/amd_probe_test.cc
  platform/probes/apple/ane_test.cc
  platform/probes/apple/captures_test.cc
  platform/probes/apple/energy_test.cc
  platform/probes/apple/gpu_test.cc
  platform/probes/apple/libraries_test.cc
  platform/probes/drm/drm_probe_test.cc
  platform/probes/drm/sleep_test.cc
  platform/probes/host/host_probe_test.cc
  platform/probes/intel/captures_test.cc
  platform/probes/intel/engine_counters_test.cc
  platform/probes/intel/gpu_test.cc
  platform/probes/intel/npu_test.cc
  platform/probes/intel/readiness_test.cc
  platform/probes/mediatek/apu_test.cc
  platform/probes/mediatek/command_log_test.cc
  platform/probes/mediatek/command_property_test.cc
  platform/probes/mediatek/mali_test.cc
  platform/probes/neuron/monitor_line_test.cc
  platform/probes/neuron/monitor_totals_test.cc
  platform/probes/neuron/sysfs_test.cc
  platform/probes/nvidia/sleep_policy_test.cc
  platform/probes/other/other_probe_test.cc
  platform/probes/rockchip/rockchip_probe_test.cc
  platform/process/containers_test.cc
  platform/process/file_reader_test.cc
  platform/process/process_files_test.cc
  platform/process/process_scanner_test.cc
  platform/sampler/sampler_test.cc
  profiles/captures_test.cc
  profiles/coreml_plan_test.cc
  profiles/llama_cpp_test.cc
  profiles/merge_test.cc
  profiles/neuron_profiler_test.cc
  profiles/onnxruntime_test.cc
  profiles/openvino_test.cc
  profiles/pytorch_test.cc
  profiles/reader_test.cc
  profiles/reading.cc
  profiles/reasons_test.cc
  profiles/rknn_test.cc
  profiles/runtime_captures_test.cc
  profiles/tflite_test.cc
  support/busy_linux.cc
  support/busy_mac.cc
  support/captures.cc
  support/fake_linux.cc
  support/fake_mac.cc
  support/fake_mac_iokit.cc
  support/fake_mac_system.cc
  support/fake_os.cc
  support/faulty_os.cc
  support/rig.cc
  util/text_test.cc
  util/value_tree_test.cc)
target_compile_definitions(unit_tests PRIVATE ACCELSTAT_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
accelstat_unify(unit_tests)
target_link_libraries(unit_tests PRIVATE accelstat_exporter accelstat_profiles GTest::gmock_main)
target_precompile_headers(unit_tests PRIVATE <gmock/gmock.h>)
# The tests take longer to optimise than to run.
target_compile_options(unit_tests PRIVATE -O0)

# A static binary preloads nothing, and a sanitizer's runtime must be the first library.
if(CMAKE_SYSTEM_NAME STREQUAL Linux AND NOT ACCELSTAT_STATIC AND NOT ACCELSTAT_SANITIZE)
  add_subdirectory(pacer)
endif()

# scripts/test gives CTest three slots for each CPU. An end-to-end test mostly waits, and takes one.
include(GoogleTest)
gtest_discover_tests(unit_tests DISCOVERY_MODE PRE_TEST DISCOVERY_TIMEOUT 60 NO_PRETTY_VALUES
                     PROPERTIES LABELS unit PROCESSORS 3)

# Each file of end-to-end tests is one CTest test. scripts/test installs the programs that they use.
find_program(ACCELSTAT_PYTHON python3 HINTS "${PROJECT_SOURCE_DIR}/.deps/python/bin" /usr/bin
             DOC "The Python that has pytest")
file(GLOB e2e_files CONFIGURE_DEPENDS e2e/test_*.py)
foreach(file IN LISTS e2e_files)
  string(REGEX REPLACE ".*/test_(.*)\\.py" "e2e.\\1" name "${file}")
  add_test(NAME ${name} WORKING_DIRECTORY "${PROJECT_SOURCE_DIR}"
           COMMAND "${ACCELSTAT_PYTHON}" -B -m pytest "${file}" "--binary=$<TARGET_FILE:accelstat>")
  set_tests_properties(${name} PROPERTIES
    LABELS e2e
    SKIP_RETURN_CODE 5 # pytest exits with 5 if PYTEST_ADDOPTS deselects the whole file.
    ENVIRONMENT_MODIFICATION "PATH=path_list_append:${PROJECT_SOURCE_DIR}/.deps/programs/usr/bin")
  # A browser or a crowd of clients takes all CPUs. Without the pacer, a load needs a quiet machine.
  if(name MATCHES "^e2e\\.(page|overload)" OR NOT TARGET pacer)
    set_tests_properties(${name} PROPERTIES RUN_SERIAL ON)
  endif()
endforeach()

foreach(tool crowd floor)
  add_executable(${tool} EXCLUDE_FROM_ALL bench/${tool}.cc)
endforeach()
add_subdirectory(matrix)
include(toy_npu.cmake)
