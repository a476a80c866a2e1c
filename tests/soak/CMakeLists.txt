# Only scripts/soak builds this target. clang-tidy checks its shared sources with the unit tests.
add_executable(soak EXCLUDE_FROM_ALL soak.cc)
accelstat_unify(soak)
target_sources(soak PRIVATE
  ../support/busy_linux.cc
  ../support/busy_mac.cc
  ../support/fake_linux.cc
  ../support/fake_mac.cc
  ../support/fake_mac_iokit.cc
  ../support/fake_mac_system.cc
  ../support/fake_os.cc
  ../support/faulty_os.cc)
target_link_libraries(soak PRIVATE accelstat_exporter GTest::gmock)
