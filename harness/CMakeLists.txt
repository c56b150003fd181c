lockstep_library(harness abi/*.cpp cli/*.cpp doctor/*.cpp expect/*.cpp explain/*.cpp farm/*.cpp mutation/*.cpp
                 report/*.cpp repro/*.cpp run/*.cpp run/*/*.cpp
                 PUBLIC lockstep_suites
                 PRIVATE lockstep_merge CLI11::CLI11 nlohmann_json::nlohmann_json tomlplusplus::tomlplusplus)
target_compile_definitions(lockstep_harness PRIVATE LOCKSTEP_VERSION="${PROJECT_VERSION}")

add_executable(lockstep main.cpp)
target_link_libraries(lockstep PRIVATE lockstep_harness)

add_executable(lockstep-gtest gtest_main.cpp)
target_link_libraries(lockstep-gtest PRIVATE lockstep_harness GTest::gtest)
add_dependencies(lockstep-gtest lockstep)  # its workers

add_executable(lockstep-bench benchmarks/main.cpp)
target_link_libraries(lockstep-bench PRIVATE lockstep_harness benchmark::benchmark)
configure_file(benchmarks/lockstep-compare-cts "${CMAKE_RUNTIME_OUTPUT_DIRECTORY}/lockstep-compare-cts"
               COPYONLY)

lockstep_unit_tests(harness tests/adapter_test.cpp tests/expect_test.cpp tests/faults_test.cpp tests/plan_test.cpp tests/program.cpp tests/run_test.cpp
                    tests/supervisor_test.cpp tests/read_back_test.cpp tests/binding_test.cpp abi/tests/*.cpp
                    explain/tests/*.cpp mutation/tests/*.cpp repro/tests/*.cpp
                    LINK lockstep_harness nlohmann_json::nlohmann_json)
target_compile_definitions(harness_tests PRIVATE LOCKSTEP_MOCKS="${CMAKE_CURRENT_BINARY_DIR}/mock")
add_dependencies(harness_tests lockstep lockstep-gtest least_driver simulated_driver)
lockstep_unit_tests(known tests/known_property_test.cpp tests/recording_test.cpp ../suites/tests/model_backend.cpp
                    LINK lockstep_harness)
# Its backend does a run's arithmetic thousands of times over.
target_compile_options(known_tests PRIVATE -O1)
lockstep_unit_tests(manual tests/manual_test.cpp tests/program.cpp LINK lockstep_harness)
add_dependencies(manual_tests lockstep)
add_test(NAME unit.help COMMAND "${CMAKE_CURRENT_SOURCE_DIR}/tests/help_test.sh" $<TARGET_FILE:lockstep>
                                ${PROJECT_VERSION})
set_tests_properties(unit.help PROPERTIES LABELS unit TIMEOUT 300)
# In Python, which is handier with processes and costs the build nothing.
set(simulated SIMULATED_LIBCUDA=$<TARGET_FILE:simulated_driver>)
foreach(name IN ITEMS cards folders glue kills kit_standalone kit_statements leftovers released releases resume simulated stale)
  add_test(NAME unit.${name} COMMAND python3 -B "${CMAKE_CURRENT_SOURCE_DIR}/tests/${name}_test.py" -v)
  set_tests_properties(unit.${name} PROPERTIES LABELS unit TIMEOUT 900 SKIP_RETURN_CODE 77 ENVIRONMENT
                       "LOCKSTEP_BIN=${CMAKE_RUNTIME_OUTPUT_DIRECTORY};${simulated}")
endforeach()

add_subdirectory(doctor)
add_subdirectory(farm)
add_subdirectory(mock)
add_subdirectory(report)

include(Conformance)
