# Every library but OpenSSL is compiled from a pinned source archive and linked statically.
# Distributions' builds do not serve: their civetweb lacks IPv6, their abseil has its own
# string_view, and a sanitizer needs all code instrumented.

include(FetchContent)
if(POLICY CMP0135)
  cmake_policy(SET CMP0135 NEW)
endif()

set(ACCELSTAT_ARCHIVE_DIR "${PROJECT_SOURCE_DIR}/.deps"
    CACHE PATH "Where source archives are kept. Fill it beforehand to build offline.")

# Sets `out` to the Debian mirror that apt uses on this machine, or to nothing.
function(accelstat_debian_mirror out)
  execute_process(
    COMMAND apt-get indextargets --no-release-info --format "$(REPO_URI)"
    OUTPUT_VARIABLE uris ERROR_QUIET)
  string(REGEX MATCH "https?://[^\n]*/debian/\n" mirror "${uris}")
  string(STRIP "${mirror}" mirror)
  set(${out} "${mirror}" PARENT_SCOPE)
endfunction()

# Unpacks a library and sets <name>_SOURCE_DIR. The archive comes from the archive folder, else
# from upstream, else from the machine's Debian mirror, which repacks some: hence two hashes.
function(accelstat_fetch name)
  cmake_parse_arguments(arg "" "URL;SHA256;DEBIAN;DEBIAN_SHA256" "" ${ARGN})
  if(NOT arg_DEBIAN_SHA256)
    set(arg_DEBIAN_SHA256 ${arg_SHA256})
  endif()
  # CMake tells the compression from the content, whatever the file is called.
  set(archive "${ACCELSTAT_ARCHIVE_DIR}/${name}.tar")
  set(hash "")
  if(EXISTS "${archive}")
    file(SHA256 "${archive}" hash)
  endif()
  set(pinned "^(${arg_SHA256}|${arg_DEBIAN_SHA256})$")
  if(NOT hash MATCHES "${pinned}")
    set(urls "${arg_URL}")
    accelstat_debian_mirror(mirror)
    if(mirror)
      list(APPEND urls "${mirror}pool/main/${arg_DEBIAN}")
    endif()
    set(failures "")
    foreach(url IN LISTS urls)
      message(STATUS "Downloading ${url}")
      file(DOWNLOAD "${url}" "${archive}" STATUS status INACTIVITY_TIMEOUT 20 TLS_VERIFY ON)
      file(SHA256 "${archive}" hash)
      if(hash MATCHES "${pinned}")
        break()
      endif()
      file(REMOVE "${archive}")
      list(GET status 0 code)
      list(GET status 1 cause)
      if(code EQUAL 0)
        set(cause "its SHA-256 is not the pinned one")
      endif()
      string(APPEND failures "  ${url}: ${cause}\n")
    endforeach()
    if(NOT EXISTS "${archive}")
      message(FATAL_ERROR "Cannot get ${name}:\n${failures}Save the archive as ${archive}.")
    endif()
  endif()
  # The subdirectory does not exist, so that the library's own build is added only where asked.
  FetchContent_Declare(${name} URL "${archive}" URL_HASH SHA256=${hash} SOURCE_SUBDIR none)
  FetchContent_MakeAvailable(${name})
  set(${name}_SOURCE_DIR "${${name}_SOURCE_DIR}" PARENT_SCOPE)
endfunction()

# Adds a library's own build, and keeps our warnings out of the headers of the named targets.
function(accelstat_add_build name)
  add_subdirectory("${${name}_SOURCE_DIR}" "${PROJECT_BINARY_DIR}/_deps/${name}-build"
                   EXCLUDE_FROM_ALL)
  foreach(target IN LISTS ARGN)
    get_target_property(folders ${target} INTERFACE_INCLUDE_DIRECTORIES)
    set_property(TARGET ${target} APPEND PROPERTY INTERFACE_SYSTEM_INCLUDE_DIRECTORIES ${folders})
  endforeach()
endfunction()

set(CMAKE_POLICY_DEFAULT_CMP0077 NEW) # Plain variables override the libraries' options.
set(CMAKE_POLICY_VERSION_MINIMUM 3.5) # CMake 4 refuses gflags without it.
set(BUILD_SHARED_LIBS OFF)
find_package(Threads REQUIRED)

accelstat_fetch(abseil
  URL https://github.com/abseil/abseil-cpp/archive/refs/tags/20240722.0.tar.gz
  SHA256 f50e5ac311a81382da7fa75b97310e4b9006474f9560ac46f54a9967f07d4ae3
  DEBIAN a/abseil/abseil_20240722.0.orig.tar.gz
  DEBIAN_SHA256 df6d1f5ef540725f3851201176a60486aab332410788465c9877910bb471c34a)
set(ABSL_PROPAGATE_CXX_STD ON)
set(ABSL_USE_SYSTEM_INCLUDES ON)
accelstat_add_build(abseil)

accelstat_fetch(gflags
  URL https://github.com/gflags/gflags/archive/v2.2.2.tar.gz
  SHA256 34af2f15cf7367513b352bdcd2493ab14ce43692d2dcd9dfc499492966c64dcf
  DEBIAN g/gflags/gflags_2.2.2.orig.tar.gz)
accelstat_add_build(gflags gflags_nothreads_static)

accelstat_fetch(prometheus_cpp
  URL https://github.com/jupp0r/prometheus-cpp/archive/refs/tags/v1.0.1.tar.gz
  SHA256 593e028d401d3298eada804d252bc38d8cab3ea1c9e88bcd72095281f85e6d16
  DEBIAN p/prometheus-cpp/prometheus-cpp_1.0.1.orig.tar.gz)
foreach(part ENABLE_PULL ENABLE_PUSH ENABLE_TESTING ENABLE_COMPRESSION USE_THIRDPARTY_LIBRARIES
             GENERATE_PKGCONFIG OVERRIDE_CXX_STANDARD_FLAGS)
  set(${part} OFF)
endforeach()
accelstat_add_build(prometheus_cpp core)

accelstat_fetch(civetweb
  URL https://github.com/civetweb/civetweb/archive/refs/tags/v1.16.tar.gz
  SHA256 f0e471c1bf4e7804a6cfb41ea9d13e7d623b2bcc7bc1e2a4dd54951a24d60285
  DEBIAN c/civetweb/civetweb_1.16+dfsg.orig.tar.xz
  DEBIAN_SHA256 41dbfd68cd3b914ce440a5813f21058813b61a972600cc04fb8233a0d2d04fe4)
include("${CMAKE_CURRENT_LIST_DIR}/civetweb_patch.cmake")
set(civetweb_copy "${PROJECT_BINARY_DIR}/_deps/civetweb.c")
accelstat_patch_civetweb("${civetweb_SOURCE_DIR}/src/civetweb.c" "${civetweb_copy}")
add_library(civetweb STATIC "${civetweb_copy}")
target_include_directories(civetweb PRIVATE "${civetweb_SOURCE_DIR}/src")
target_include_directories(civetweb SYSTEM PUBLIC "${civetweb_SOURCE_DIR}/include")
target_compile_definitions(civetweb PRIVATE
  USE_IPV6 NO_CGI
  NO_FILES # Also compiles out the redirect overflow of 1.16 (CVE-2025-55763).
  REENTRANT_TIME # Threads otherwise share the buffer of gmtime.
  STOP_FLAG_NEEDS_LOCK # The stop flag is otherwise a plain int shared by threads.
  SOCKET_TIMEOUT_QUANTUM=1000) # How long a stop can go unnoticed, in milliseconds.
target_compile_options(civetweb PRIVATE -w -Wno-date-time)
target_link_libraries(civetweb PRIVATE Threads::Threads)

# The system's, so that its fixes reach accelstat without a new build.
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
  target_compile_definitions(civetweb PRIVATE OPENSSL_API_3_0 NO_SSL_DL)
  target_link_libraries(civetweb PUBLIC OpenSSL::SSL)
else()
  target_compile_definitions(civetweb PRIVATE NO_SSL)
endif()

accelstat_fetch(simdjson
  URL https://github.com/simdjson/simdjson/archive/refs/tags/v3.0.1.tar.gz
  SHA256 156b1bc5eb0561b2bd166b46d191fd3d95a3e709cc63761477d3b7aec2b6e9ed
  DEBIAN s/simdjson/simdjson_3.0.1.orig.tar.gz)
add_library(simdjson STATIC "${simdjson_SOURCE_DIR}/singleheader/simdjson.cpp")
target_include_directories(simdjson SYSTEM PUBLIC "${simdjson_SOURCE_DIR}/singleheader")
# Without exceptions, a value that is taken unchecked does not compile.
target_compile_definitions(simdjson PUBLIC SIMDJSON_EXCEPTIONS=0 SIMDJSON_IMPLEMENTATION_ICELAKE=0)
target_compile_options(simdjson PRIVATE -w)

accelstat_fetch(zlib
  URL https://github.com/madler/zlib/releases/download/v1.3.1/zlib-1.3.1.tar.gz
  SHA256 9a93b2b7dfdac77ceba5a558a580e74667dd6fede4585b91eefb60f03b72df23
  DEBIAN z/zlib/zlib_1.3.dfsg+really1.3.1.orig.tar.gz
  DEBIAN_SHA256 60dd315c07f616887caa029408308a018ace66e3d142726a97db164b3b8f69fb)
set(deflate_sources adler32.c crc32.c deflate.c trees.c zutil.c)
list(TRANSFORM deflate_sources PREPEND "${zlib_SOURCE_DIR}/")
add_library(zlib STATIC ${deflate_sources})
target_include_directories(zlib SYSTEM PUBLIC "${zlib_SOURCE_DIR}")
target_compile_definitions(zlib PRIVATE HAVE_UNISTD_H)
target_compile_options(zlib PRIVATE -w)

accelstat_fetch(ftxui
  URL https://github.com/ArthurSonzogni/FTXUI/archive/refs/tags/v5.0.0.tar.gz
  SHA256 a2991cb222c944aee14397965d9f6b050245da849d8c5da7c72d112de2786b5b
  DEBIAN f/ftxui/ftxui_5.0.0.orig.tar.gz)
# Its layout, its screen and its parser of keys, without its widgets and its loop.
set(ftxui_sources
  component/event component/terminal_input_parser
  dom/bold dom/box_helper dom/color dom/dim dom/flex dom/hbox dom/inverted dom/node
  dom/node_decorator dom/size dom/text dom/underlined dom/util dom/vbox
  screen/box screen/color screen/color_info screen/screen screen/string screen/terminal)
list(TRANSFORM ftxui_sources REPLACE "(.+)" "${ftxui_SOURCE_DIR}/src/ftxui/\\1.cpp")
add_library(ftxui STATIC ${ftxui_sources})
set_target_properties(ftxui PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
target_include_directories(ftxui SYSTEM PUBLIC "${ftxui_SOURCE_DIR}/include" "${ftxui_SOURCE_DIR}/src")
target_compile_options(ftxui PRIVATE -w)

accelstat_fetch(pugixml
  URL https://github.com/zeux/pugixml/archive/refs/tags/v1.13.tar.gz
  SHA256 5c5ad5d7caeb791420408042a7d88c2c6180781bf218feca259fd9d840a888e1
  DEBIAN p/pugixml/pugixml_1.13.orig.tar.gz)
add_library(pugixml STATIC "${pugixml_SOURCE_DIR}/src/pugixml.cpp")
target_include_directories(pugixml SYSTEM PUBLIC "${pugixml_SOURCE_DIR}/src")
target_compile_definitions(pugixml PUBLIC PUGIXML_NO_XPATH PUGIXML_NO_STL)
target_compile_options(pugixml PRIVATE -w)

if(ACCELSTAT_TESTS)
  accelstat_fetch(googletest
    URL https://github.com/google/googletest/archive/refs/tags/release-1.12.1.tar.gz
    SHA256 81964fe578e9bd7c94dfdb09c8e4d6e6759e19967e397dbea48d1c10e45d0df2
    DEBIAN g/googletest/googletest_1.12.1.orig.tar.gz)
  set(INSTALL_GTEST OFF)
  accelstat_add_build(googletest)
endif()
