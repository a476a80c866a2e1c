add_library(accelstat_exporter OBJECT
  analysis/attribution.cc
  analysis/baselined_counter.cc
  analysis/bottlenecks.cc
  analysis/compare.cc
  analysis/compare_operators.cc
  analysis/conclusions.cc
  analysis/evidence.cc
  analysis/executions.cc
  analysis/expectation.cc
  analysis/files.cc
  analysis/observation.cc
  analysis/phase_file.cc
  analysis/phase_tracker.cc
  analysis/phase_verdict.cc
  analysis/report_builder.cc
  analysis/run_sampler.cc
  analysis/run_schedule.cc
  analysis/timeline.cc
  analysis/verdict.cc
  analysis/written_profiles.cc
  cli/arguments.cc
  cli/command.cc
  cli/feed_flags.cc
  cli/output.cc
  cli/output_file.cc
  cli/report_flags.cc
  cli/sampling_flags.cc
  cli/security_flags.cc
  commands/change_log.cc
  commands/diff.cc
  commands/doctor.cc
  commands/record.cc
  commands/report.cc
  commands/run.cc
  commands/serve.cc
  commands/show.cc
  commands/show_machines.cc
  commands/top.cc
  commands/top_player.cc
  commands/top_sessions.cc
  feed/gzip_writer.cc
  feed/indexed_recording.cc
  feed/live_feed.cc
  feed/machines.cc
  feed/receiver.cc
  feed/recording_feed.cc
  feed/remote_feed.cc
  http/client.cc
  http/connection.cc
  http/connection_pool.cc
  http/gzip.cc
  http/listen_address.cc
  http/process_metrics.cc
  http/routes.cc
  http/secret_files.cc
  http/server.cc
  http/token.cc
  report/comparison.cc
  report/comparison_sections.cc
  report/csv.cc
  report/figures.cc
  report/html.cc
  report/phase_sections.cc
  report/phrases.cc
  report/plain_text.cc
  report/profile_reasons.cc
  report/profile_sections.cc
  report/profile_verdict.cc
  report/report.cc
  report/run_sections.cc
  views/csv.cc
  views/details.cc
  views/explanations.cc
  views/fallback_watch.cc
  views/headline.cc
  views/history.cc
  views/layout.cc
  views/loads.cc
  views/memory_tree.cc
  views/natural_order.cc
  views/overview.cc
  views/page_summary.cc
  views/summary.cc
  views/table/diagnosis.cc
  views/table/table.cc
  views/top/device_panel.cc
  views/top/host_panel.cc
  views/top/keys.cc
  views/top/overview_screen.cc
  views/top/process_panel.cc
  views/top/screen.cc
  views/top/terminal.cc
  views/top/tree_panel.cc
  views/top/view.cc
  views/top/widgets.cc
  views/units.cc
  views/words.cc)
if(ACCELSTAT_TLS)
  target_sources(accelstat_exporter PRIVATE http/tls_openssl.cc)
  target_link_libraries(accelstat_exporter PRIVATE OpenSSL::SSL)
else()
  target_sources(accelstat_exporter PRIVATE http/tls_absent.cc)
endif()
target_compile_definitions(accelstat_exporter PUBLIC ACCELSTAT_VERSION="${PROJECT_VERSION}")
accelstat_unify(accelstat_exporter)
target_compile_definitions(accelstat_exporter PRIVATE ACCELSTAT_TLS=$<BOOL:${ACCELSTAT_TLS}>)
target_compile_options(accelstat_exporter PRIVATE ${ACCELSTAT_COLD_CODE})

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

target_link_libraries(accelstat_exporter
  PUBLIC accelstat_platform accelstat_profiles ftxui::dom gflags::gflags
  PRIVATE httplib::httplib libevent::http ZLIB::ZLIB)

add_executable(accelstat main.cc)
target_link_libraries(accelstat PRIVATE accelstat_exporter)
set_target_properties(accelstat PROPERTIES RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}")
