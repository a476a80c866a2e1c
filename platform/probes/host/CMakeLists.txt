target_sources(accelstat_platform PRIVATE
  cpu_clocks.cc
  dram_traffic.cc
  linux_host_probe.cc)
