add_library(accelstat_profiles STATIC
  advice.cc
  coreml_plan.cc
  fields.cc
  file.cc
  json_records.cc
  lines.cc
  llama_cpp.cc
  merge.cc
  neuron_profiler.cc
  node_table.cc
  onnxruntime.cc
  onnxruntime_log.cc
  onnxruntime_providers.cc
  openvino.cc
  other_files.cc
  pytorch_operators.cc
  pytorch_table.cc
  pytorch_trace.cc
  reader.cc
  reasons.cc
  self_time.cc
  shares.cc
  tflite.cc
  tflite_delegates.cc
  trace_event.cc)
accelstat_unify(accelstat_profiles)
target_link_libraries(accelstat_profiles PUBLIC accelstat_util absl::statusor absl::strings PRIVATE simdjson::simdjson)
