target_sources(accelstat_platform PRIVATE
  discovery.cc
  kinds.cc
  node_locator.cc
  other_probe.cc)
