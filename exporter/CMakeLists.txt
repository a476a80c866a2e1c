add_library(accelstat_exporter OBJECT
  cli/arguments.cc
  cli/help.cc
  cli/output.cc
  cli/sampling_flags.cc
  cli/stop_signals.cc
  doctor.cc
  http/gzip.cc
  http/listen_address.cc
  http/routes.cc
  http/server.cc
  report/csv.cc
  report/summary.cc
  serve.cc
  show.cc
  terminal/details.cc
  terminal/device_rows.cc
  terminal/diagnosis.cc
  terminal/layout.cc
  terminal/process_rows.cc
  terminal/table.cc
  terminal/units.cc)
target_compile_definitions(accelstat_exporter PUBLIC ACCELSTAT_VERSION="${PROJECT_VERSION}")
accelstat_unify(accelstat_exporter)
target_link_libraries(accelstat_exporter PUBLIC
  accelstat_platform civetweb gflags_nothreads_static zlib)

add_executable(accelstat main.cc)
target_link_libraries(accelstat PRIVATE accelstat_exporter)
install(TARGETS accelstat)
set_target_properties(accelstat PROPERTIES RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}")
