# Functions that download and build the libraries of dependencies.cmake.

include(FetchContent)
if(POLICY CMP0135)
  cmake_policy(SET CMP0135 NEW)
endif()

set(ACCELSTAT_ARCHIVE_DIR "${PROJECT_SOURCE_DIR}/.deps"
    CACHE PATH "The folder of the source archives. Fill it beforehand to build offline.")

# Sets `out` to the Debian mirror that apt uses on this machine, or to nothing.
function(accelstat_debian_mirror out)
  execute_process(
    COMMAND apt-get indextargets --no-release-info --format "$(REPO_URI)"
    OUTPUT_VARIABLE uris ERROR_QUIET)
  string(REGEX MATCH "https?://[^\n]*/debian/\n" mirror "${uris}")
  string(STRIP "${mirror}" mirror)
  set(${out} "${mirror}" PARENT_SCOPE)
endfunction()

# Unpacks a library, sets <name>_SOURCE_DIR, and adds the name to ACCELSTAT_BUNDLED. The archive
# comes from the archive folder, else from upstream, else from the machine's Debian mirror. Debian
# repacks some archives, and those have a second hash.
function(accelstat_fetch name)
  cmake_parse_arguments(arg "" "URL;SHA256;DEBIAN;DEBIAN_SHA256" "" ${ARGN})
  if(NOT arg_DEBIAN_SHA256)
    set(arg_DEBIAN_SHA256 ${arg_SHA256})
  endif()
  # The name has part of the hash, so that branches with different pins can share the folder. CMake
  # detects the compression from the content.
  string(SUBSTRING ${arg_SHA256} 0 8 short_hash)
  set(archive "${ACCELSTAT_ARCHIVE_DIR}/${name}-${short_hash}.tar")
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
      message(FATAL_ERROR "Cannot download ${name}:\n${failures}Save the archive as ${archive}.")
    endif()
  endif()
  # SOURCE_SUBDIR names no real folder, so only accelstat_add_build adds the library's own build.
  FetchContent_Declare(${name} URL "${archive}" URL_HASH SHA256=${hash} SOURCE_SUBDIR none)
  FetchContent_MakeAvailable(${name})
  set(${name}_SOURCE_DIR "${${name}_SOURCE_DIR}" PARENT_SCOPE)
  set(ACCELSTAT_BUNDLED ${ACCELSTAT_BUNDLED} ${name} PARENT_SCOPE)
endfunction()

# Adds a library's own CMake build. The headers of the named targets become system headers, so that
# accelstat's warning flags do not apply to them.
function(accelstat_add_build name)
  add_subdirectory("${${name}_SOURCE_DIR}" "${PROJECT_BINARY_DIR}/_deps/${name}-build"
                   EXCLUDE_FROM_ALL)
  foreach(target IN LISTS ARGN)
    get_target_property(folders ${target} INTERFACE_INCLUDE_DIRECTORIES)
    set_property(TARGET ${target} APPEND PROPERTY INTERFACE_SYSTEM_INCLUDE_DIRECTORIES ${folders})
  endforeach()
endfunction()

# Defines the target of a library that is meant to be compiled without its own build system.
function(accelstat_add_sources target alias include_folder)
  add_library(${target} STATIC EXCLUDE_FROM_ALL ${ARGN})
  add_library(${alias} ALIAS ${target})
  target_include_directories(${target} SYSTEM PUBLIC "${include_folder}")
  target_compile_options(${target} PRIVATE -w)
endfunction()
