set(programs "LOCKSTEP_BIN=${CMAKE_RUNTIME_OUTPUT_DIRECTORY}" LOCKSTEP_MOCK_DRIVER=$<TARGET_FILE:mock_driver>
             LOCKSTEP_SIMULATED_DRIVER=$<TARGET_FILE:simulated_driver>)
foreach(name IN ITEMS farm limits slurm)
  add_test(NAME unit.${name} COMMAND python3 -B "${CMAKE_CURRENT_SOURCE_DIR}/tests/${name}_test.py")
  set_tests_properties(unit.${name} PROPERTIES LABELS unit TIMEOUT 900 SKIP_RETURN_CODE 77 ENVIRONMENT "${programs}")
endforeach()
