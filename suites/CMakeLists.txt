lockstep_library(suites editions.cpp suites.cpp
  atomic/atomic.cpp
  channels/channels.cpp channels/format.cpp channels/pictures.cpp channels/pipeline.cpp channels/round_trip.cpp
  convert/convert.cpp float/float.cpp fused/blame.cpp fused/draw.cpp fused/fused.cpp
  integer/integer.cpp integer/laws.cpp reduce/reduce.cpp reduce/warps.cpp regression/regression.cpp
  shape/huge.cpp shape/indexing.cpp shape/shape.cpp
  support/arrays.cpp support/buffers.cpp support/check.cpp support/dossier.cpp
  support/error_plot.cpp support/error_probes.cpp support/failure_log.cpp support/fault_drafter.cpp
  support/float_values.cpp support/forms.cpp
  support/huge.cpp support/judge_pool.cpp support/known.cpp support/layout.cpp support/lengths.cpp
  support/programs.cpp support/property.cpp support/prune.cpp support/run_case.cpp support/settle.cpp
  support/shrink.cpp support/subject.cpp support/survey.cpp
  support/sweep.cpp support/terms.cpp support/trial.cpp support/values.cpp support/variants.cpp
  support/verdict_memory.cpp support/witness.cpp support/wrong_value.cpp
  texture/sampling.cpp texture/surfaces.cpp texture/texels.cpp texture/texture.cpp
  PUBLIC lockstep_backends lockstep_bindings lockstep_images lockstep_oracles lockstep_reports PRIVATE rapidcheck)
lockstep_unit_tests(suites tests/check_test.cpp tests/diagnosis_test.cpp tests/fused_test.cpp tests/known_test.cpp tests/model_backend.cpp
                    tests/shape_test.cpp
                    tests/suites_test.cpp tests/sweep_test.cpp LINK lockstep_suites)

target_sources(suites_tests PRIVATE tests/trial_test.cpp)

add_subdirectory(abi)
add_subdirectory(runtime)
