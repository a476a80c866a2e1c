add_library(accelstat_profiles STATIC
  coreml_plan.cc
  fields.cc
  json_records.cc
  lines.cc
  neuron_profiler.cc
  node_table.cc
  onnxruntime.cc
  openvino.cc
  self_time.cc
  reader.cc
  tflite.cc)
accelstat_unify(accelstat_profiles)
target_link_libraries(accelstat_profiles PUBLIC absl::statusor absl::strings PRIVATE simdjson::simdjson)
