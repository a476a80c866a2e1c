# Precompiled headers, which save up to two seconds per source file. Only gcc gets them, because it
# lets targets with different macros share one. By default, ccache cannot cache a file that uses one.
if(CMAKE_CXX_COMPILER_ID STREQUAL GNU AND NOT CMAKE_CXX_COMPILER_LAUNCHER MATCHES ccache
   AND NOT CMAKE_DISABLE_PRECOMPILE_HEADERS)
  set(ACCELSTAT_PRECOMPILE ON)
endif()

# Defines a target whose only purpose is to precompile the given headers for other targets.
function(accelstat_add_precompiled_header name)
  file(CONFIGURE OUTPUT "${PROJECT_BINARY_DIR}/empty.cc" CONTENT "")
  add_library(${name} OBJECT EXCLUDE_FROM_ALL "${PROJECT_BINARY_DIR}/empty.cc")
  target_precompile_headers(${name} PRIVATE ${ARGN})
endfunction()

# Makes the libraries of `folder` and of its subfolders use the precompiled header `name`.
function(accelstat_use_precompiled_header name folder)
  get_directory_property(targets DIRECTORY "${folder}" BUILDSYSTEM_TARGETS)
  foreach(target IN LISTS targets)
    get_target_property(type ${target} TYPE)
    if(type MATCHES "^(STATIC|OBJECT)_LIBRARY$" AND ACCELSTAT_PRECOMPILE)
      target_precompile_headers(${target} REUSE_FROM ${name})
    endif()
  endforeach()
  get_directory_property(subfolders DIRECTORY "${folder}" SUBDIRECTORIES)
  foreach(subfolder IN LISTS subfolders)
    accelstat_use_precompiled_header(${name} "${subfolder}")
  endforeach()
endfunction()
