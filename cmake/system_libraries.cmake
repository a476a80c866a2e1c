# Looks for the system's libraries, for ACCELSTAT_SYSTEM_LIBS. A search defines a library's targets
# only if it finds a usable version, and dependencies.cmake bundles the other libraries.

# accelstat passes std::string_view to abseil. Debian 12's abseil has a string_view of its own.
include(CheckCXXSourceCompiles)
find_path(ABSEIL_INCLUDE_DIR absl/status/statusor.h)
if(ABSEIL_INCLUDE_DIR)
  set(CMAKE_REQUIRED_INCLUDES "${ABSEIL_INCLUDE_DIR}")
  check_cxx_source_compiles([[
    #include <absl/strings/string_view.h>
    #include <string_view>
    int main() { std::string_view* same = static_cast<absl::string_view*>(nullptr); }
  ]] ABSEIL_USES_STD_STRING_VIEW)
  unset(CMAKE_REQUIRED_INCLUDES)
  if(ABSEIL_USES_STD_STRING_VIEW)
    find_package(absl QUIET CONFIG)
  endif()
endif()

set(GFLAGS_USE_TARGET_NAMESPACE ON)
find_package(gflags 2.2.2 QUIET CONFIG)
find_package(ftxui 6 QUIET CONFIG)
if(NOT ftxui_FOUND)
  find_package(ftxui 5 QUIET CONFIG)
endif()
find_package(pugixml 1.11 QUIET CONFIG)
find_package(simdjson QUIET CONFIG)
find_package(ZLIB QUIET)
if(ACCELSTAT_TESTS)
  find_package(GTest 1.12 QUIET CONFIG)
endif()

# Debian has no CMake package of cpp-httplib or libevent, and that of prometheus-cpp needs libraries
# that accelstat does not use.
find_package(PkgConfig QUIET)
if(PKG_CONFIG_FOUND)
  pkg_check_modules(prometheus_core QUIET IMPORTED_TARGET prometheus-cpp-core>=1.0)
  if(prometheus_core_FOUND)
    add_library(prometheus-cpp::core ALIAS PkgConfig::prometheus_core)
  endif()
  set(event_modules libevent_extra>=2.1.12 libevent_core)
  if(ACCELSTAT_TLS)
    list(PREPEND event_modules libevent_openssl)
  endif()
  pkg_check_modules(event_http QUIET IMPORTED_TARGET ${event_modules})
  if(event_http_FOUND)
    add_library(libevent::http ALIAS PkgConfig::event_http)
  endif()
  pkg_check_modules(httplib QUIET IMPORTED_TARGET cpp-httplib>=0.41)
  if(httplib_FOUND AND (NOT ACCELSTAT_TLS OR httplib_CFLAGS MATCHES CPPHTTPLIB_OPENSSL_SUPPORT))
    add_library(httplib::httplib ALIAS PkgConfig::httplib)
  endif()
endif()
