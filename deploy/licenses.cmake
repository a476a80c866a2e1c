# Writes `copyright` in the build folder: our licence, and those of all that is linked in.
set(notices "")
function(accelstat_notice title text)
  string(REPEAT "=" 80 rule)
  set(notices "${notices}${rule}\n${title}\n${rule}\n\n${text}\n" PARENT_SCOPE)
endfunction()

file(READ "${PROJECT_SOURCE_DIR}/LICENSE" text)
accelstat_notice(accelstat "${text}")

foreach(library abseil civetweb ftxui gflags prometheus_cpp pugixml simdjson zlib)
  file(GLOB license "${${library}_SOURCE_DIR}/LICENSE*" "${${library}_SOURCE_DIR}/COPYING*")
  file(READ "${license}" text)
  accelstat_notice(${library} "${text}")
endforeach()

# Only uPlot's script and style are fetched. Its licence is MIT, as FTXUI's is, with this holder.
file(READ "${ftxui_SOURCE_DIR}/LICENSE" text)
string(REGEX REPLACE "Copyright \\(c\\)[^\n]*" "Copyright (c) 2022 Leon Sorokin" text "${text}")
accelstat_notice(uPlot "${text}")

if(ACCELSTAT_TLS AND (ACCELSTAT_STATIC OR OPENSSL_USE_STATIC_LIBS))
  accelstat_notice(OpenSSL "Copyright The OpenSSL Project Authors. Apache License 2.0, as above.\n")
endif()

if(ACCELSTAT_STATIC)
  set(text [[
Copyright Free Software Foundation, Inc. and others. glibc is under the GNU Lesser General Public
License 2.1 or later, and libstdc++ and libgcc under the GNU General Public License 3 with the GCC
Runtime Library Exception. They are the compiler's own, unchanged. To link accelstat with other
versions of them, build it from its source.
]])
  # Where Debian and Ubuntu keep them.
  foreach(license /usr/share/doc/libc6/copyright /usr/share/common-licenses/LGPL-2.1)
    if(EXISTS "${license}")
      file(READ "${license}" more)
      string(APPEND text "\n${more}")
    endif()
  endforeach()
  accelstat_notice("The C and C++ runtimes" "${text}")
endif()

file(WRITE "${PROJECT_BINARY_DIR}/copyright" "${notices}")
