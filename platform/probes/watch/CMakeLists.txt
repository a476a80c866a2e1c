target_sources(accelstat_platform PRIVATE watch_probe.cc)
