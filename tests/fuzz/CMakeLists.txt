# Only scripts/fuzz builds this target. Other builds define it for clang-tidy.
add_executable(fuzzer EXCLUDE_FROM_ALL fuzzer.cc machine_targets.cc user_targets.cc)
accelstat_unify(fuzzer)
target_link_libraries(fuzzer PRIVATE accelstat_exporter)
target_link_options(fuzzer PRIVATE -fsanitize=fuzzer)
