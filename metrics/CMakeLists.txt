add_library(accelstat_metrics STATIC
  assembler.cc
  client_ledger.cc
  continuity.cc
  counter.cc
  device_ledger.cc
  host_ledger.cc
  json_writer.cc
  merge.cc
  process_ledger.cc
  registry.cc
  runtime_use.cc
  snapshot.cc
  snapshot_json.cc
  text.cc)
accelstat_unify(accelstat_metrics)
target_link_libraries(accelstat_metrics PUBLIC
  absl::statusor absl::str_format absl::strings absl::time prometheus-cpp::core simdjson)
