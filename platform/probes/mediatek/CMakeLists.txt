target_sources(accelstat_platform PRIVATE
  apu.cc
  apu_load.cc
  board.cc
  command_event.cc
  command_log.cc
  command_source.cc
  command_trace.cc
  command_tracker.cc
  dram_rate.cc
  mali_files.cc
  mediatek_probe.cc)
