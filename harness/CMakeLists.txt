lockstep_library(harness console.cpp options.cpp run.cpp
  plan/catalogue.cpp plan/replay.cpp plan/selection.cpp plan/targets.cpp
  workers/messages.cpp workers/supervisor.cpp workers/turns.cpp workers/worker.cpp
  PUBLIC lockstep_suites PRIVATE CLI11::CLI11 nlohmann_json::nlohmann_json)
set_source_files_properties(options.cpp plan/targets.cpp PROPERTIES
                            COMPILE_DEFINITIONS LOCKSTEP_VERSION="${PROJECT_VERSION}")
# It runs once, and optimising CLI11 would be the longest step of the build.
set_source_files_properties(options.cpp PROPERTIES COMPILE_OPTIONS -O0)

add_executable(lockstep main.cpp)
target_link_libraries(lockstep PRIVATE lockstep_harness)

add_executable(lockstep-gtest gtest_main.cpp)
target_link_libraries(lockstep-gtest PRIVATE lockstep_harness GTest::gtest)
add_dependencies(lockstep-gtest lockstep)  # its workers
