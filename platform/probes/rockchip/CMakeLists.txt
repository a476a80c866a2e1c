target_sources(accelstat_platform PRIVATE
  load_files.cc
  npu.cc
  rockchip_probe.cc
  video.cc)
