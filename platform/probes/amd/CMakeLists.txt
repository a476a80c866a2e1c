target_sources(accelstat_platform PRIVATE
  amd_probe.cc
  gpu.cc
  gpu_metrics.cc
  kfd.cc
  npu.cc
  sensors.cc)
