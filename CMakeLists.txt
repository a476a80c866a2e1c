cmake_minimum_required(VERSION 3.22)
set(CMAKE_OSX_DEPLOYMENT_TARGET 12.0 CACHE STRING "The oldest macOS that the binary runs on")
project(accelstat VERSION 0.2.0 LANGUAGES C CXX)

option(ACCELSTAT_TESTS "Build the tests, for CTest" OFF)
option(ACCELSTAT_FUZZ "Build the fuzzer, with clang: see scripts/fuzz" OFF)
option(ACCELSTAT_WERROR "Treat warnings in accelstat's own code as errors" OFF)
option(ACCELSTAT_UNITY "Compile the files of each folder as one, for a faster first build" ON)
option(ACCELSTAT_STATIC "Link a binary that needs no shared library, for Linux and Android" OFF)
option(ACCELSTAT_SYSTEM_LIBS "Use the system's libraries where they are usable" OFF)
option(ACCELSTAT_TLS "Support TLS, with the system's OpenSSL 3" ON)
set(ACCELSTAT_SANITIZE "" CACHE STRING "Sanitizers, such as address,undefined or thread")

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "" FORCE)
endif()
set(CMAKE_C_FLAGS_RELEASE "-O2 -DNDEBUG")
set(CMAKE_CXX_FLAGS_RELEASE "-O2 -DNDEBUG")
# The flags of code whose speed hardly matters. gcc compiles it a third faster than with -O2.
set(ACCELSTAT_COLD_CODE $<$<CONFIG:Release>:-O1>)
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)

add_compile_options(-ffunction-sections -fdata-sections)
add_link_options($<IF:$<PLATFORM_ID:Darwin>,-Wl$<COMMA>-dead_strip,-Wl$<COMMA>--gc-sections>)
if(ACCELSTAT_STATIC)
  # Android may have pages of 16 KiB, and Linux on Arm pages of 64 KiB.
  add_link_options(-static -s $<$<STREQUAL:${CMAKE_SYSTEM_PROCESSOR},aarch64>:-Wl$<COMMA>-z$<COMMA>max-page-size=65536>)
endif()
if(CMAKE_CXX_COMPILER_ID STREQUAL GNU AND NOT ACCELSTAT_SANITIZE AND NOT CMAKE_CROSSCOMPILING
   AND NOT ACCELSTAT_SYSTEM_LIBS)
  # A static libstdc++ saves memory, because only the parts in use are linked. Some systems lack it.
  execute_process(COMMAND "${CMAKE_CXX_COMPILER}" -print-file-name=libstdc++.a
                  OUTPUT_VARIABLE archive OUTPUT_STRIP_TRAILING_WHITESPACE)
  if(IS_ABSOLUTE "${archive}")
    add_link_options(-static-libstdc++ -static-libgcc)
  endif()
endif()
if(ACCELSTAT_SANITIZE)
  add_compile_options(-fsanitize=${ACCELSTAT_SANITIZE} -fno-sanitize-recover=all
                      -fno-omit-frame-pointer -g1)
  add_link_options(-fsanitize=${ACCELSTAT_SANITIZE})
endif()

include(cmake/precompile.cmake)
include(cmake/dependencies.cmake)
include(cmake/unity.cmake)

# The rest applies only to accelstat's own code, whose designated initializers may omit fields.
add_compile_options(-Wall -Wextra -Wshadow -Wconversion -Wno-sign-conversion
                    -Wno-missing-field-initializers $<$<BOOL:${ACCELSTAT_WERROR}>:-Werror>)
include_directories("${PROJECT_SOURCE_DIR}")
if(ACCELSTAT_FUZZ)
  add_compile_options(-fsanitize=fuzzer-no-link)
endif()

add_subdirectory(util)
add_subdirectory(metrics)
add_subdirectory(profiles)
add_subdirectory(platform)
add_subdirectory(exporter)

accelstat_add_precompiled_header(common_headers
  <algorithm> <functional> <map> <memory> <mutex> <optional> <set> <string> <vector>
  <absl/status/statusor.h> <absl/strings/str_cat.h> <absl/strings/str_format.h> <absl/time/time.h>)
target_link_libraries(common_headers PRIVATE absl::statusor absl::str_format absl::time)
foreach(folder util metrics profiles platform exporter)
  accelstat_use_precompiled_header(common_headers ${folder})
endforeach()

include(cmake/install.cmake)
if(NOT ACCELSTAT_STATIC) # scripts/run --demo needs the stand-in for NVML too.
  add_subdirectory(tests/nvml)
endif()
if(ACCELSTAT_TESTS)
  enable_testing()
  add_subdirectory(tests)
  add_subdirectory(tests/soak)
endif()
if(ACCELSTAT_TESTS OR ACCELSTAT_FUZZ)
  add_subdirectory(tests/fuzz)
endif()
