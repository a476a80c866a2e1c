target_sources(accelstat_platform PRIVATE
  client_reader.cc
  device_clients.cc
  drm_probe.cc
  open_counts.cc)
