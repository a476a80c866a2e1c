# By default, every library but OpenSSL is compiled unmodified from a pinned source archive, and
# linked statically. With ACCELSTAT_SYSTEM_LIBS, that is done only where the system has no usable
# version. Either way, a library has the target name that its own CMake package gives it.

include("${CMAKE_CURRENT_LIST_DIR}/fetch.cmake")

set(CMAKE_POLICY_DEFAULT_CMP0077 NEW) # Plain variables override the libraries' options.
set(CMAKE_POLICY_VERSION_MINIMUM 3.5) # CMake 4 refuses gflags without it.
set(BUILD_SHARED_LIBS OFF)
find_package(Threads REQUIRED)

# OpenSSL is always the system's, so that its fixes reach accelstat without a new build.
if(ACCELSTAT_TLS)
  if(ACCELSTAT_STATIC)
    set(OPENSSL_USE_STATIC_LIBS ON)
  endif()
  if(APPLE AND NOT OPENSSL_ROOT_DIR AND EXISTS /opt/homebrew/opt/openssl@3)
    set(OPENSSL_ROOT_DIR /opt/homebrew/opt/openssl@3)
  endif()
  find_package(OpenSSL 3)
  if(NOT OpenSSL_FOUND)
    message(FATAL_ERROR "Cannot find OpenSSL 3. Install libssl-dev (Homebrew: openssl@3), or "
                        "build without TLS: -DACCELSTAT_TLS=OFF")
  endif()
endif()

if(ACCELSTAT_SYSTEM_LIBS)
  include("${CMAKE_CURRENT_LIST_DIR}/system_libraries.cmake")
endif()

if(NOT TARGET absl::statusor)
  # Release 20260526 needs std::source_location, which clang 14 lacks with libstdc++.
  accelstat_fetch(abseil
    URL https://github.com/abseil/abseil-cpp/archive/refs/tags/20260107.0.tar.gz
    SHA256 4c124408da902be896a2f368042729655709db5e3004ec99f57e3e14439bc1b2
    DEBIAN a/abseil/abseil_20260107.0.orig.tar.gz)
  set(ABSL_PROPAGATE_CXX_STD ON)
  set(ABSL_USE_SYSTEM_INCLUDES ON)
  accelstat_add_build(abseil)
  foreach(part cord cord_internal cordz_info crc32c crc_cord_state synchronization)
    target_compile_options(absl_${part} PRIVATE ${ACCELSTAT_COLD_CODE}) # Only Status needs these.
  endforeach()
  # gcc 12 gives false warnings in cord.cc.
  target_compile_options(absl_cord PRIVATE $<$<CXX_COMPILER_ID:GNU>:-w>)
  accelstat_add_precompiled_header(standard_headers
    <algorithm> <atomic> <chrono> <functional> <memory> <ostream> <string> <vector>)
  target_compile_options(standard_headers PRIVATE -Wvla) # abseil's flag, which changes a macro.
  accelstat_use_precompiled_header(standard_headers "${abseil_SOURCE_DIR}")
endif()

if(NOT TARGET gflags::gflags)
  accelstat_fetch(gflags
    URL https://github.com/gflags/gflags/archive/v2.2.2.tar.gz
    SHA256 34af2f15cf7367513b352bdcd2493ab14ce43692d2dcd9dfc499492966c64dcf
    DEBIAN g/gflags/gflags_2.2.2.orig.tar.gz)
  set(BUILD_TESTING OFF) # abseil turns this on, and gflags would then add its own tests to CTest.
  accelstat_add_build(gflags gflags_nothreads_static)
  target_compile_options(gflags_nothreads_static PRIVATE ${ACCELSTAT_COLD_CODE})
endif()

if(NOT TARGET prometheus-cpp::core)
  accelstat_fetch(prometheus_cpp
    URL https://github.com/jupp0r/prometheus-cpp/archive/refs/tags/v1.0.2.tar.gz
    SHA256 65838fed64c4667140a574b78eb9f5c995bab80d575b082c9c677c6795c3c607
    DEBIAN p/prometheus-cpp/prometheus-cpp_1.0.2.orig.tar.gz)
  foreach(part ENABLE_PULL ENABLE_PUSH ENABLE_TESTING ENABLE_COMPRESSION USE_THIRDPARTY_LIBRARIES
               GENERATE_PKGCONFIG OVERRIDE_CXX_STANDARD_FLAGS)
    set(${part} OFF)
  endforeach()
  accelstat_add_build(prometheus_cpp core)
  set_target_properties(core PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
endif()

if(NOT TARGET libevent::http)
  accelstat_fetch(libevent
    URL https://github.com/libevent/libevent/releases/download/release-2.1.13-stable/libevent-2.1.13-stable.tar.gz
    SHA256 f7e9383b8c0baa81b687e5b5eecc01beefaf1b19b64151d95ed61647fe7a315c
    DEBIAN libe/libevent/libevent_2.1.13-stable.orig.tar.gz)
  include("${CMAKE_CURRENT_LIST_DIR}/libevent.cmake")
  accelstat_add_libevent("${libevent_SOURCE_DIR}")
endif()

if(NOT TARGET httplib::httplib)
  accelstat_fetch(cpp_httplib
    URL https://github.com/yhirose/cpp-httplib/archive/refs/tags/v0.41.0.tar.gz
    SHA256 6d38a6b74ea33ac3133b8352f2b55b557c1d42f36e1ed0c01f852e3218329d39
    DEBIAN c/cpp-httplib/cpp-httplib_0.41.0+ds.orig.tar.xz
    DEBIAN_SHA256 7acb492bffdd95165677d22145c2c4890e6432c5ef53d0f781defe8dec48f567)
  add_library(httplib::httplib INTERFACE IMPORTED) # The library is one header.
  target_include_directories(httplib::httplib INTERFACE "${cpp_httplib_SOURCE_DIR}")
  target_compile_definitions(httplib::httplib INTERFACE
    $<$<BOOL:${ACCELSTAT_TLS}>:CPPHTTPLIB_OPENSSL_SUPPORT>
    CPPHTTPLIB_DISABLE_MACOSX_AUTOMATIC_ROOT_CERTIFICATES
    CPPHTTPLIB_MAX_LINE_LENGTH=8192) # Its std::regex recurses for each byte of a status line.
endif()

if(NOT TARGET simdjson::simdjson)
  accelstat_fetch(simdjson
    URL https://github.com/simdjson/simdjson/archive/refs/tags/v3.12.3.tar.gz
    SHA256 d0af071f2f4187d8b26b556e83ef832b634bd5feb4e2f537b9dabbd334d4e334
    DEBIAN s/simdjson/simdjson_3.12.3.orig.tar.gz)
  accelstat_add_sources(simdjson simdjson::simdjson "${simdjson_SOURCE_DIR}/singleheader"
                        "${simdjson_SOURCE_DIR}/singleheader/simdjson.cpp")
  # Without exceptions, code that uses a value without checking for an error does not compile.
  target_compile_definitions(simdjson PUBLIC SIMDJSON_EXCEPTIONS=0 SIMDJSON_IMPLEMENTATION_ICELAKE=0)
endif()

if(NOT TARGET ZLIB::ZLIB)
  accelstat_fetch(zlib
    URL https://github.com/madler/zlib/releases/download/v1.3.2/zlib-1.3.2.tar.gz
    SHA256 bb329a0a2cd0274d05519d61c667c062e06990d72e125ee2dfa8de64f0119d16
    DEBIAN z/zlib/zlib_1.3.dfsg+really1.3.2.orig.tar.gz
    DEBIAN_SHA256 7b6903eb019983987b7112eccf90f1703f1c6c0e0cede36564bf611d19ca579d)
  # These files are the whole library. zlib's CMakeLists.txt needs one that Debian's archive omits.
  file(GLOB zlib_sources "${zlib_SOURCE_DIR}/*.c")
  accelstat_add_sources(zlib ZLIB::ZLIB "${zlib_SOURCE_DIR}" ${zlib_sources})
  target_compile_definitions(zlib PRIVATE HAVE_UNISTD_H)
endif()

if(NOT TARGET ftxui::dom)
  accelstat_fetch(ftxui
    URL https://github.com/ArthurSonzogni/FTXUI/archive/refs/tags/v6.1.9.tar.gz
    SHA256 45819c1e54914783d4a1ca5633885035d74146778a1f74e1213cdb7b76340e71
    DEBIAN f/ftxui/ftxui_6.1.9.orig.tar.gz)
  set(FTXUI_ENABLE_INSTALL OFF)
  set(FTXUI_QUIET ON)
  accelstat_add_build(ftxui)
  set_target_properties(dom screen PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
  target_compile_options(dom PRIVATE ${ACCELSTAT_COLD_CODE})
  # Two of these files reuse names of other files, and the third would allocate at every start.
  foreach(file separator table spinner)
    set_source_files_properties("${ftxui_SOURCE_DIR}/src/ftxui/dom/${file}.cpp"
                                TARGET_DIRECTORY dom PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
  endforeach()
endif()

if(NOT TARGET pugixml::pugixml)
  accelstat_fetch(pugixml
    URL https://github.com/zeux/pugixml/archive/refs/tags/v1.14.tar.gz
    SHA256 610f98375424b5614754a6f34a491adbddaaec074e9044577d965160ec103d2e
    DEBIAN p/pugixml/pugixml_1.14.orig.tar.gz)
  accelstat_add_sources(pugixml pugixml::pugixml "${pugixml_SOURCE_DIR}/src"
                        "${pugixml_SOURCE_DIR}/src/pugixml.cpp")
  target_compile_definitions(pugixml PUBLIC PUGIXML_NO_XPATH PUGIXML_NO_STL)
endif()

# The licence file lists these libraries. GoogleTest is not part of the program.
set(ACCELSTAT_LINKED_IN ${ACCELSTAT_BUNDLED})
message(STATUS "Bundled libraries: ${ACCELSTAT_LINKED_IN}")

if(ACCELSTAT_TESTS AND NOT TARGET GTest::gmock_main)
  accelstat_fetch(googletest
    URL https://github.com/google/googletest/archive/refs/tags/v1.18.0.tar.gz
    SHA256 6e3191c1455468b3fc35a417fb565c1c5071aee1b7e7f85e30cf48a98d37d8b5
    DEBIAN g/googletest/googletest_1.18.0.orig.tar.gz
    DEBIAN_SHA256 b9cf3c3d06dbae3eeca671e2a3ea33f3749e23eaa1389cd92c9d0a575e146128)
  set(INSTALL_GTEST OFF)
  accelstat_add_build(googletest)
endif()
