target_sources(lockstep_harness PRIVATE attachments.cpp command.cpp evidence.cpp finding.cpp probes.cpp restate.cpp
               subject.cpp summary.cpp)
# These only wait for other processes, and optimising them would take longer than it ever saves.
set_source_files_properties(attachments.cpp command.cpp evidence.cpp finding.cpp summary.cpp
                            TARGET_DIRECTORY lockstep_harness PROPERTIES COMPILE_OPTIONS -O0)
target_sources(harness_tests PRIVATE tests/repro_test.cpp)
