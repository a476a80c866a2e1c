target_sources(accelstat_platform PRIVATE
  card.cc
  card_clients.cc
  load_reader.cc
  nvidia_probe.cc
  nvml.cc
  nvml_adapter.cc
  nvml_calls.cc
  nvml_session.cc
  sensor_reader.cc
  sleep_policy.cc
  watchdog.cc)
