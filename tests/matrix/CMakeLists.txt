add_executable(matrix_driver driver.cc staged_os.cc)
accelstat_unify(matrix_driver)
target_link_libraries(matrix_driver PRIVATE accelstat_exporter)
if(TARGET nvml_stand_in)
  add_dependencies(matrix_driver nvml_stand_in)
endif()
set_target_properties(matrix_driver PROPERTIES RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}")

foreach(part verdicts alerts)
  add_test(NAME matrix.${part} WORKING_DIRECTORY "${PROJECT_SOURCE_DIR}"
           COMMAND "${ACCELSTAT_PYTHON}" -B -m pytest tests/matrix/test_${part}.py
                   "--driver=$<TARGET_FILE:matrix_driver>")
  set_tests_properties(matrix.${part} PROPERTIES
    LABELS matrix
    RUN_SERIAL ON # They take all CPUs.
    SKIP_RETURN_CODE 5 # pytest exits with 5 if PYTEST_ADDOPTS deselects the whole file.
    ENVIRONMENT_MODIFICATION "PATH=path_list_append:${PROJECT_SOURCE_DIR}/.deps/programs/usr/bin")
endforeach()
