target_sources(lockstep_harness PRIVATE answers.cpp command.cpp hunt.cpp score.cpp)
target_link_libraries(lockstep_harness PRIVATE tomlplusplus::tomlplusplus)
target_sources(harness_tests PRIVATE tests/score_test.cpp)
