add_library(accelstat_exporter OBJECT
  cli/arguments.cc
  cli/command.cc
  cli/feed_flags.cc
  cli/help.cc
  cli/output.cc
  cli/output_file.cc
  cli/report_flags.cc
  cli/sampling_flags.cc
  cli/security_flags.cc
  cli/stop_signals.cc
  doctor.cc
  document/html.cc
  document/plain.cc
  document/profile_sections.cc
  document/run_sections.cc
  document/spreadsheet.cc
  feed/live_feed.cc
  feed/recording_feed.cc
  feed/remote_feed.cc
  http/client.cc
  http/gzip.cc
  http/listen_address.cc
  http/routes.cc
  http/secret_files.cc
  http/server.cc
  http/token.cc
  record.cc
  report.cc
  report/csv.cc
  report/history.cc
  report/loads.cc
  report/memory_tree.cc
  report/summary.cc
  run.cc
  run/attribution.cc
  run/expectation.cc
  run/files.cc
  run/follow.cc
  run/hindrances.cc
  run/inquiry.cc
  run/observation.cc
  run/report.cc
  run/signal.cc
  run/timeline.cc
  run/verdict.cc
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
if(ACCELSTAT_TLS)
  target_sources(accelstat_exporter PRIVATE http/tls_openssl.cc)
else()
  target_sources(accelstat_exporter PRIVATE http/tls_absent.cc)
endif()
target_compile_definitions(accelstat_exporter PUBLIC ACCELSTAT_VERSION="${PROJECT_VERSION}")
accelstat_unify(accelstat_exporter)

include(../cmake/uplot.cmake)
file(GLOB page_files CONFIGURE_DEPENDS web/*.html web/*.css web/*.js)
function(accelstat_embed page function)
  add_custom_command(OUTPUT ${page}_page.cc
    COMMAND "${CMAKE_COMMAND}" "-DWEB=${CMAKE_CURRENT_SOURCE_DIR}/web" "-DUPLOT=${UPLOT_DIR}"
            -DPAGE=${page} -DFUNCTION=${function} -DOUT=${page}_page.cc
            -P "${PROJECT_SOURCE_DIR}/cmake/embed_page.cmake"
    DEPENDS ${page_files} ../cmake/embed_page.cmake)
  target_sources(accelstat_exporter PRIVATE ${page}_page.cc)
endfunction()
accelstat_embed(index LivePage)
accelstat_embed(report ReportPage)

target_link_libraries(accelstat_exporter PUBLIC
  accelstat_platform accelstat_profiles civetweb ftxui gflags_nothreads_static zlib)

add_executable(accelstat main.cc)
target_link_libraries(accelstat PRIVATE accelstat_exporter)
set_target_properties(accelstat PROPERTIES RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}")
