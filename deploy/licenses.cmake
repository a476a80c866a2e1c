# Writes `copyright` in the build folder: accelstat's licence, and those of the bundled libraries.
set(notices "")
function(accelstat_notice title text)
  string(REPEAT "=" 80 rule)
  set(notices "${notices}${rule}\n${title}\n${rule}\n\n${text}\n" PARENT_SCOPE)
endfunction()

file(READ "${PROJECT_SOURCE_DIR}/LICENSE" text)
accelstat_notice(accelstat "${text}")

foreach(library IN LISTS ACCELSTAT_LINKED_IN)
  file(GLOB licenses "${${library}_SOURCE_DIR}/LICENSE*" "${${library}_SOURCE_DIR}/COPYING*")
  list(GET licenses 0 license) # simdjson offers a choice of two.
  file(READ "${license}" text)
  accelstat_notice(${library} "${text}")
endforeach()

# Only uPlot's script and style sheet are downloaded, so its licence is kept here.
file(READ "${CMAKE_CURRENT_LIST_DIR}/uplot-license.txt" text)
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
  # Debian and Ubuntu keep the full texts here.
  foreach(license /usr/share/doc/libc6/copyright /usr/share/common-licenses/LGPL-2.1)
    if(EXISTS "${license}")
      file(READ "${license}" more)
      string(APPEND text "\n${more}")
    endif()
  endforeach()
  accelstat_notice("The C and C++ runtimes" "${text}")
endif()

file(WRITE "${PROJECT_BINARY_DIR}/copyright" "${notices}")
