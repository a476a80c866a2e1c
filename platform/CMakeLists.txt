add_library(accelstat_platform STATIC
  capture/capture.cc
  capture/capture_file.cc
  capture/capturing_os.cc
  capture/redaction.cc
  capture/replay_os.cc
  linux/board_files.cc
  linux/drm/devices.cc
  linux/drm/drivers.cc
  linux/drm/fdinfo.cc
  linux/drm/sleep_guard.cc
  linux/interrupts.cc
  linux/mali/gpu.cc
  linux/pci_bus.cc
  linux/pci_names.cc
  linux/pmu.cc
  linux/proc_files.cc
  linux/rapl.cc
  linux/runtime_pm.cc
  linux/sensors.cc
  linux/sysfs.cc
  os/fd_cache.cc
  os/files.cc
  os/lockstep.cc
  os/posix_child.cc
  os/posix_os.cc
  os/stop_signals.cc
  os/supervisor.cc
  os/trusted_path.cc
  os/user_command.cc
  probes/registry.cc
  probes/selection.cc
  process/cgroup.cc
  process/command_line.cc
  process/container_names.cc
  process/descriptors.cc
  process/file_reader.cc
  process/holder_tracker.cc
  process/pid_finder.cc
  process/process_scanner.cc
  process/process_stat.cc
  process/scan_result.cc
  process/thread_load.cc
  process/user_names.cc
  process/watch_list.cc
  sampler/probe_runner.cc
  sampler/sample_loop.cc
  sampler/sampler.cc)
if(APPLE)
  target_sources(accelstat_platform PRIVATE os/darwin_native.cc os/darwin_own_usage.cc)
else()
  target_sources(accelstat_platform PRIVATE os/linux_capabilities.cc os/linux_native.cc
                                            os/linux_own_usage.cc os/linux_perf.cc)
endif()
if(ACCELSTAT_STATIC)
  target_sources(accelstat_platform PRIVATE os/library_static.cc)
else()
  target_sources(accelstat_platform PRIVATE os/library_dlopen.cc)
endif()

add_subdirectory(probes/amd)
add_subdirectory(probes/apple)
add_subdirectory(probes/drm)
add_subdirectory(probes/host)
add_subdirectory(probes/intel)
add_subdirectory(probes/mediatek)
add_subdirectory(probes/neuron)
add_subdirectory(probes/nvidia)
add_subdirectory(probes/other)
add_subdirectory(probes/rockchip)
add_subdirectory(probes/watch)

accelstat_unify(accelstat_platform)
# The registry stays an object of its own, so that tests/toy_npu can link another in its place.
set_source_files_properties(probes/registry.cc PROPERTIES UNITY_GROUP UnifiedSource_registry)
target_link_libraries(accelstat_platform PUBLIC accelstat_metrics Threads::Threads ${CMAKE_DL_LIBS})
