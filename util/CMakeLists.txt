add_library(accelstat_util STATIC
  byte_reader.cc
  json_reader.cc
  json_writer.cc
  line_reader.cc
  parse.cc
  posix.cc
  rewrite.cc
  text.cc
  value_tree.cc)
accelstat_unify(accelstat_util)
target_link_libraries(accelstat_util PUBLIC
  absl::status absl::statusor absl::str_format absl::strings absl::time
  pugixml::pugixml simdjson::simdjson
  PRIVATE ZLIB::ZLIB)
