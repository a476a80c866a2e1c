# Sets UPLOT_DIR to a folder with uPlot's script and style sheet. They come from the archive folder, else
# from upstream's tag, else from npm, which has the same two files.
set(UPLOT_DIR "${ACCELSTAT_ARCHIVE_DIR}/uplot")

function(accelstat_get_uplot name pinned)
  set(version 1.6.32)
  set(file "${UPLOT_DIR}/${name}")
  foreach(source cached upstream npm)
    if(source STREQUAL upstream)
      file(DOWNLOAD "https://raw.githubusercontent.com/leeoniya/uPlot/${version}/dist/${name}"
           "${file}" STATUS ignored INACTIVITY_TIMEOUT 20 TLS_VERIFY ON)
    elseif(source STREQUAL npm)
      execute_process(COMMAND npm pack uplot@${version} WORKING_DIRECTORY "${UPLOT_DIR}"
                      OUTPUT_QUIET ERROR_QUIET RESULT_VARIABLE failed)
      if(NOT failed)
        file(ARCHIVE_EXTRACT INPUT "${UPLOT_DIR}/uplot-${version}.tgz" DESTINATION "${UPLOT_DIR}"
             PATTERNS "package/dist/${name}")
        file(RENAME "${UPLOT_DIR}/package/dist/${name}" "${file}")
      endif()
    endif()
    if(EXISTS "${file}")
      file(SHA256 "${file}" hash)
      if(hash STREQUAL pinned)
        return()
      endif()
    endif()
  endforeach()
  message(FATAL_ERROR "Cannot get uPlot ${version} from upstream or with npm. "
                      "Save its dist/${name} as ${file}.")
endfunction()

accelstat_get_uplot(uPlot.iife.min.js
                    19c8d4c6ad88929a79f4ae49d6f7161566dfd0ba3d15cc495e974f787eb78f1f)
accelstat_get_uplot(uPlot.min.css df630c6a8d6f8eeaff264b50f73ce5b114f646ffd9a0bb74f049b0a00135fa04)
