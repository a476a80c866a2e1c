add_library(accelstat_platform STATIC
  drm/client_reader.cc
  drm/client_reading.cc
  drm/device_account.cc
  drm/devices.cc
  drm/drivers.cc
  drm/drm_probe.cc
  drm/fdinfo.cc
  drm/identity.cc
  drm/pci_names.cc
  drm/sleep_guard.cc
  host/cpu_clocks.cc
  host/cpu_sensors.cc
  host/linux_host_probe.cc
  host/proc_files.cc
  host/rapl.cc
  os/files.cc
  os/linux_os.cc
  probe.cc
  probe_runner.cc
  probes.cc
  process/command_line.cc
  process/descriptors.cc
  process/pid_finder.cc
  process/process_stat.cc
  process/process_walk.cc
  process/user_names.cc
  process/watch_list.cc
  process/watch_probe.cc
  sample_loop.cc
  sampler.cc)
target_link_libraries(accelstat_platform PUBLIC
  accelstat_metrics absl::status absl::statusor Threads::Threads)
