# What `./dev sanitize` builds, and the entries that it runs.

set(programs ${LOCKSTEP_FOLDERS})
list(REMOVE_ITEM programs engine)
list(TRANSFORM programs APPEND _tests)
add_custom_target(sanitized)
add_dependencies(sanitized ${programs} planted_tests lockstep-fuzz)

foreach(folder IN ITEMS base program images oracles formats reports backends abi)
  lockstep_add_gtest(sanitized.${folder} ${folder}_tests)
endforeach()

# Unoptimised, the whole of these two programs would take many minutes.
lockstep_add_gtest(sanitized.reducer suites_tests
                   --gtest_filter=*Reduced*:Fused*:CheckLoop.*-*Poison*:*ItsModel*:*FedIn:*IsCutOut*:*UnderEverySeed)
lockstep_add_gtest(sanitized.adapters harness_tests
                   --gtest_filter=Adapters.*-*Torch*:*Tutorial*:*Outlives*:*Doctor*:*Spread*)
# ASan holds on to freed memory, and slows a process past a short time limit.
lockstep_add_gtest(sanitized.bindings harness_tests --gtest_filter=Bindings.*-*Grows:*Hangs*:*CTest*:*BadName*)

# The kinds of request that the mock adapter does not take, and the built-in binding's end of its protocol.
lockstep_cases(sanitized.numpy RUN --backend numpy --device cpu shape/*/u8/* reduce/*/i32/axis* atomic/*_add/i32/*
                                   regression/*)
lockstep_cases(sanitized.runtime RUN runtime/launch/* runtime/error/* runtime/query/*/identity runtime/*/odd
                                     --backend nvrtc --libcuda $<TARGET_FILE:simulated_driver> --code ptx)

add_test(NAME sanitized.seeds COMMAND "${PROJECT_SOURCE_DIR}/formats/fuzz/run.sh" "${PROJECT_BINARY_DIR}" 0)

# Each sanitizer is on.
set(faults ReadsPastTheEnd Overflows)
set(reports heap-buffer-overflow "signed integer overflow")
foreach(fault report IN ZIP_LISTS faults reports)
  add_test(NAME sanitized.planted.${fault} COMMAND planted_tests --gtest_filter=Unsound.${fault})
  set_tests_properties(sanitized.planted.${fault} PROPERTIES PASS_REGULAR_EXPRESSION "${report}"
                       ENVIRONMENT "ASAN_OPTIONS=;UBSAN_OPTIONS=")
endforeach()
