# In Python, which has an XML parser and costs the build nothing.
foreach(name IN ITEMS nights report site)
  add_test(NAME unit.${name} COMMAND python3 -B "${CMAKE_CURRENT_SOURCE_DIR}/tests/${name}_test.py")
  set_tests_properties(unit.${name} PROPERTIES LABELS unit TIMEOUT 900 SKIP_RETURN_CODE 77
                       ENVIRONMENT "LOCKSTEP_BIN=${CMAKE_RUNTIME_OUTPUT_DIRECTORY}")
endforeach()
