# Tests that CI's own checks can fail.
add_executable(planted_tests planted_test.cpp)
target_link_libraries(planted_tests PRIVATE GTest::gtest_main)
target_compile_options(planted_tests PRIVATE -O0)

foreach(name IN ITEMS layering lint skips)
  add_test(NAME unit.${name} COMMAND python3 -B "${CMAKE_CURRENT_SOURCE_DIR}/${name}_test.py" -v)
  set_tests_properties(unit.${name} PROPERTIES LABELS unit TIMEOUT 300
                       ENVIRONMENT "PLANTED_TESTS=$<TARGET_FILE:planted_tests>")
endforeach()

if(LOCKSTEP_CHECK_ODR)
  # Two sources that each have a Subject of their own, in a library that is built like any other.
  set(members "int count" "double weight")
  set(functions first second)
  foreach(function member IN ZIP_LISTS functions members)
    file(CONFIGURE OUTPUT odr/${function}.cpp CONTENT "struct Subject { ${member}; };
Subject ${function}(const Subject* all) { return all[1]; }\n")
  endforeach()
  lockstep_library(planted_odr "${CMAKE_CURRENT_BINARY_DIR}/odr/*.cpp" PRIVATE fmt::fmt)
  lockstep_add_odr_test(unit.odr.planted lockstep_planted_odr)
  set_tests_properties(unit.odr.planted PROPERTIES PASS_REGULAR_EXPRESSION
                       "error: type .*Subject.* violates the C[+][+] One Definition Rule.*lto-wrapper failed")
endif()
