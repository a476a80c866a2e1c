# With ACCELSTAT_UNITY, the files of each folder are compiled as one. Most of a file's compile time is
# spent on its headers, so a first build is much faster. In return, names in unnamed namespaces must
# be unique in a folder. ACCELSTAT_UNITY=unit_tests applies this to the unit tests alone.
function(accelstat_unify target)
  if(NOT ACCELSTAT_UNITY OR (ACCELSTAT_UNITY STREQUAL "unit_tests" AND NOT target STREQUAL "unit_tests"))
    return()
  endif()
  set_target_properties(${target} PROPERTIES UNITY_BUILD ON UNITY_BUILD_MODE GROUP)
  target_compile_options(${target} PRIVATE -Wno-shadow $<$<CXX_COMPILER_ID:GNU>:-Wno-subobject-linkage>)
  get_target_property(sources ${target} SOURCES)
  foreach(source IN LISTS sources)
    get_filename_component(folder "${source}" DIRECTORY)
    string(REPLACE "${CMAKE_CURRENT_SOURCE_DIR}/" "" folder "${folder}")
    string(REPLACE "/" "_" folder "${folder}")
    # Clang's analyzer checks included source files only if this word is in the unit's name.
    set_source_files_properties("${source}" PROPERTIES UNITY_GROUP "UnifiedSource_${folder}")
  endforeach()
endfunction()
