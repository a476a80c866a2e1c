target_sources(accelstat_platform PRIVATE
  ane.cc
  ane_throttling.cc
  apple_probe.cc
  channels.cc
  clock_tables.cc
  coalitions.cc
  energy.cc
  energy_counters.cc
  gpu.cc
  host_probe.cc
  macos/core_foundation.cc
  macos/hid_sensors.cc
  macos/host_calls.cc
  macos/io_registry.cc
  macos/io_report.cc
  macos/mac_backend.cc
  macos/process_calls.cc
  macos/smc.cc
  power_sample.cc
  powermetrics.cc
  processes.cc
  system.cc
  temperature.cc)
if(APPLE)
  target_sources(accelstat_platform PRIVATE macos/darwin_layouts.cc)
endif()
