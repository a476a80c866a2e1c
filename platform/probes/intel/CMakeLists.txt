target_sources(accelstat_platform PRIVATE
  console.cc
  engine_counters.cc
  gpu.cc
  gt.cc
  hwmon.cc
  intel_probe.cc
  npu.cc
  pmt.cc
  readiness.cc
  vram.cc)
