# The files of `cmake --install` and the .deb. No path is absolute, so any prefix works without root.
# The libraries' own builds are added with EXCLUDE_FROM_ALL, which keeps their install rules out.
include(GNUInstallDirs)
set(deploy "${PROJECT_SOURCE_DIR}/deploy")
include("${deploy}/licenses.cmake")

install(TARGETS accelstat)
install(PROGRAMS scripts/coreml-plan TYPE BIN)
install(FILES "${PROJECT_BINARY_DIR}/copyright" TYPE DOC)
install(FILES deploy/manual/accelstat.1 DESTINATION "${CMAKE_INSTALL_MANDIR}/man1")
install(FILES deploy/manual/accelstat.bash RENAME accelstat
        DESTINATION "${CMAKE_INSTALL_DATADIR}/bash-completion/completions")
install(FILES deploy/manual/_accelstat DESTINATION "${CMAKE_INSTALL_DATADIR}/zsh/site-functions")
install(FILES deploy/manual/accelstat.fish
        DESTINATION "${CMAKE_INSTALL_DATADIR}/fish/vendor_completions.d")

if(APPLE)
  set(service "${deploy}/launchd/accelstat.plist")
  set(service_folder "${CMAKE_INSTALL_DATADIR}/accelstat")
else()
  set(service "${deploy}/systemd/accelstat.service")
  set(service_folder lib/systemd/system) # systemd does not search lib64.
endif()
# The service names the binary by its full path, and --prefix is known only at install time.
string(CONFIGURE [[
  get_filename_component(prefix "${CMAKE_INSTALL_PREFIX}/" ABSOLUTE)
  get_filename_component(program "@CMAKE_INSTALL_BINDIR@/accelstat" ABSOLUTE BASE_DIR "${prefix}")
  get_filename_component(folder "@service_folder@" ABSOLUTE BASE_DIR "${prefix}")
  get_filename_component(name "@service@" NAME)
  file(READ "@service@" text)
  string(REPLACE /usr/local/bin/accelstat "${program}" text "${text}")
  # Installing the template first creates the folders, sets the mode and updates the manifest.
  file(INSTALL "@service@" DESTINATION "${folder}"
       FILE_PERMISSIONS OWNER_READ OWNER_WRITE GROUP_READ WORLD_READ)
  file(WRITE "$ENV{DESTDIR}${folder}/${name}" "${text}")
]] install_service @ONLY)
install(CODE "${install_service}")

if(CMAKE_SYSTEM_NAME STREQUAL Linux)
  include("${deploy}/debian/package.cmake")
endif()
