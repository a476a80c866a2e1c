add_library(accelstat_metrics STATIC
  assembler.cc
  client_tracker.cc
  continuity.cc
  counter.cc
  decision.cc
  device_tracker.cc
  doubt_tracker.cc
  host_tracker.cc
  late_counts.cc
  merge.cc
  meter.cc
  placeholders.cc
  presence_tracker.cc
  process_tracker.cc
  registry.cc
  runtime_use.cc
  snapshot.cc
  snapshot_json.cc
  source.cc)
accelstat_unify(accelstat_metrics)
target_link_libraries(accelstat_metrics PUBLIC accelstat_util prometheus-cpp::core)
