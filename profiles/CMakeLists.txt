add_library(accelstat_profiles STATIC
  coreml_plan.cc
  fields.cc
  file.cc
  json_records.cc
  lines.cc
  merge.cc
  neuron_profiler.cc
  node_table.cc
  onnxruntime.cc
  openvino.cc
  reader.cc
  self_time.cc
  shares.cc
  tflite.cc)
accelstat_unify(accelstat_profiles)
target_link_libraries(accelstat_profiles PUBLIC accelstat_util absl::statusor absl::strings PRIVATE simdjson::simdjson)
