# Tests that CI's own checks can fail.
add_executable(planted_tests planted_test.cpp)
target_link_libraries(planted_tests PRIVATE GTest::gtest_main)
target_compile_options(planted_tests PRIVATE -O0)

foreach(name IN ITEMS lint skips)
  add_test(NAME unit.${name} COMMAND python3 -B "${CMAKE_CURRENT_SOURCE_DIR}/${name}_test.py" -v)
  set_tests_properties(unit.${name} PROPERTIES LABELS unit TIMEOUT 300
                       ENVIRONMENT "PLANTED_TESTS=$<TARGET_FILE:planted_tests>")
endforeach()
