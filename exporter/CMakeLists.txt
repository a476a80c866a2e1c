add_library(accelstat_exporter OBJECT
  cli/arguments.cc
  cli/feed_flags.cc
  cli/help.cc
  cli/output.cc
  cli/output_file.cc
  cli/sampling_flags.cc
  cli/stop_signals.cc
  doctor.cc
  feed/live_feed.cc
  feed/recording_feed.cc
  feed/remote_feed.cc
  http/client.cc
  http/gzip.cc
  http/listen_address.cc
  http/routes.cc
  http/server.cc
  record.cc
  report/csv.cc
  report/history.cc
  report/loads.cc
  report/memory_tree.cc
  report/summary.cc
  serve.cc
  show.cc
  terminal/details.cc
  terminal/device_rows.cc
  terminal/diagnosis.cc
  terminal/layout.cc
  terminal/notes.cc
  terminal/process_rows.cc
  terminal/table.cc
  terminal/units.cc
  top.cc
  top/device_panel.cc
  top/host_panel.cc
  top/keys.cc
  top/process_panel.cc
  top/receiver.cc
  top/screen.cc
  top/terminal.cc
  top/tree_panel.cc
  top/view.cc
  top/widgets.cc)
target_compile_definitions(accelstat_exporter PUBLIC ACCELSTAT_VERSION="${PROJECT_VERSION}")
accelstat_unify(accelstat_exporter)

include(../cmake/uplot.cmake)
file(GLOB page_files CONFIGURE_DEPENDS web/*.html web/*.css web/*.js)
add_custom_command(OUTPUT page.cc
  COMMAND "${CMAKE_COMMAND}" "-DWEB=${CMAKE_CURRENT_SOURCE_DIR}/web" "-DUPLOT=${UPLOT_DIR}"
          -DOUT=page.cc -P "${PROJECT_SOURCE_DIR}/cmake/embed_page.cmake"
  DEPENDS ${page_files} ../cmake/embed_page.cmake)
target_sources(accelstat_exporter PRIVATE page.cc)

target_link_libraries(accelstat_exporter PUBLIC
  accelstat_platform civetweb ftxui gflags_nothreads_static zlib)

add_executable(accelstat main.cc)
target_link_libraries(accelstat PRIVATE accelstat_exporter)
install(TARGETS accelstat)
set_target_properties(accelstat PROPERTIES RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}")
