target_sources(lockstep_harness PRIVATE command.cpp)
target_sources(harness_tests PRIVATE tests/explain_test.cpp)
