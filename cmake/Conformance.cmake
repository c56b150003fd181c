# The suites as CTest entries: one for each suite and target, since starting a process on a GPU is slow.

# An entry that needs a GPU takes a whole card, since processes that share one take far longer than in turn.
include(package/LockstepCards)
lockstep_describe_cards("${CMAKE_RUNTIME_OUTPUT_DIRECTORY}/lockstep")

set(if_no_gpu $<IF:$<BOOL:${LOCKSTEP_REQUIRE_GPU}>,--require-gpu,--skip-without-gpu>)

# lockstep_cases(NAME LABELS labels... RUN arguments of `lockstep run`...)
function(lockstep_cases name)
  cmake_parse_arguments(arg "" "" "LABELS;RUN" ${ARGN})
  set(command lockstep-gtest ${arg_RUN} --gtest_brief=1 --out "${PROJECT_BINARY_DIR}/results/${name}"
              --cache-dir "${PROJECT_BINARY_DIR}/cache")
  if("gpu" IN_LIST arg_LABELS)
    list(APPEND command ${if_no_gpu})
  endif()
  add_test(NAME ${name} COMMAND ${command})
  set_tests_properties(${name} PROPERTIES LABELS "${arg_LABELS}" SKIP_RETURN_CODE 77 TIMEOUT 1800)
  if("gpu" IN_LIST arg_LABELS)
    set_tests_properties(${name} PROPERTIES RESOURCE_GROUPS gpus:1)
  elseif("compile" IN_LIST arg_LABELS)
    # The same work on every machine, whatever card it has.
    set_tests_properties(${name} PROPERTIES ENVIRONMENT CUDA_VISIBLE_DEVICES=-1)
  endif()
endfunction()

set(suites integer float convert channels texture shape fused reduce atomic regression)
foreach(suite IN LISTS suites)
  if(NOT suite STREQUAL "texture")
    lockstep_cases(${suite}.host LABELS ${suite} host RUN ${suite}/* --backend host)
  endif()
  foreach(backend IN ITEMS nvrtc nvcc)
    foreach(binding IN ITEMS driver runtime)
      lockstep_cases(${suite}.${backend}.${binding} LABELS ${suite} gpu ${backend} ${binding}
                     RUN ${suite}/* --backend ${backend} --binding ${binding})
    endforeach()
  endforeach()
endforeach()

# The suite `runtime` asks about bindings, and no compiler has a part in it but for one case.
lockstep_cases(runtime.host LABELS runtime host RUN runtime/* --backend host)
foreach(binding IN ITEMS driver runtime)
  lockstep_cases(runtime.nvrtc.${binding} LABELS runtime gpu nvrtc ${binding}
                 RUN runtime/* --backend nvrtc --binding ${binding})
endforeach()
set(simulated --backend nvrtc --libcuda $<TARGET_FILE:simulated_driver> --code ptx)
lockstep_cases(runtime.simulated LABELS runtime simulated RUN runtime/* ${simulated})

# CUB makes `reduce` slower to compile than all other suites together, and nvcc is slower than NVRTC, so both
# are sampled. Each sample is one case in a prime number, so that it falls on every variant.
list(TRANSFORM suites APPEND /* OUTPUT_VARIABLE all_but_reduce)
list(REMOVE_ITEM all_but_reduce reduce/*)
set(arches oldest newest)
set(shards 1/17 9/17)
foreach(arch shard IN ZIP_LISTS arches shards)
  set(nvrtc --backend nvrtc --arch ${arch} --tier nightly)
  lockstep_cases(compile.nvrtc.${arch} LABELS compile nvrtc RUN ${all_but_reduce} ${nvrtc})
  lockstep_cases(compile.reduce.${arch} LABELS compile nvrtc RUN reduce/* ${nvrtc} --shard ${shard})
  lockstep_cases(compile.nvcc.${arch} LABELS compile nvcc RUN --backend nvcc --arch ${arch} --shard ${shard})
endforeach()
lockstep_cases(compile.sample LABELS compile nvrtc RUN --backend nvrtc --arch all --shard 1/101)
lockstep_cases(compile.clang.sample LABELS compile clang RUN --backend clang --arch oldest --arch newest --shard 1/41)
set_tests_properties(compile.clang.sample PROPERTIES SKIP_REGULAR_EXPRESSION "found no clang[+][+] on the PATH")

# The mutation score. Which other cases each fault fails is for faults.reach, and on the CPU for unit.harness.
add_test(NAME faults.host COMMAND lockstep faults --run --backend host)
set_tests_properties(faults.host PROPERTIES LABELS "host;faults" TIMEOUT 900)
add_test(NAME faults.simulated COMMAND lockstep faults --run ${simulated} symbol-unversioned kilohertz-as-hertz
                                       context-not-popped stream-ignored)
set_tests_properties(faults.simulated PROPERTIES LABELS "simulated;faults" FAIL_REGULAR_EXPRESSION " not run ")
add_test(NAME faults.nvrtc COMMAND lockstep faults --run --backend nvrtc ${if_no_gpu})
add_test(NAME faults.reach COMMAND harness_tests --gtest_filter=*OnTheCard* --gtest_also_run_disabled_tests)
set_tests_properties(faults.nvrtc faults.reach PROPERTIES LABELS "gpu;nvrtc;faults" RESOURCE_GROUPS gpus:1
                     SKIP_RETURN_CODE 77 TIMEOUT 900)
add_test(NAME statements.gpu COMMAND backends_tests --gtest_filter=*OnTheCard --gtest_also_run_disabled_tests)
set_tests_properties(statements.gpu PROPERTIES LABELS "gpu;nvrtc" RESOURCE_GROUPS gpus:1 TIMEOUT 900
                     FAIL_REGULAR_EXPRESSION "there is no card")
if(NOT LOCKSTEP_REQUIRE_GPU)
  set_tests_properties(statements.gpu PROPERTIES SKIP_REGULAR_EXPRESSION "there is no card")
  set_tests_properties(faults.reach PROPERTIES SKIP_REGULAR_EXPRESSION "--require-gpu was given, but (no|the) CUDA driver")
endif()

# An adapter's entry is skipped if python3 lacks its library. `./dev test` sees to NumPy, and --libraries to the rest.
function(lockstep_adapter_cases name)
  lockstep_cases(${name} ${ARGN})
  set_tests_properties(${name} PROPERTIES SKIP_REGULAR_EXPRESSION
                       "ModuleNotFoundError: No module named '(numpy|cupy|torch|triton|jax|numba|numba_cuda)'")
endfunction()

lockstep_adapter_cases(adapter.numpy LABELS adapter numpy RUN --backend numpy --device cpu)
# Without AVX-512 NumPy takes other loops, and the dialect must hold on every processor.
lockstep_adapter_cases(adapter.numpy.avx2 LABELS adapter numpy RUN --backend numpy --device cpu float/*)
set_tests_properties(adapter.numpy.avx2 PROPERTIES ENVIRONMENT "NPY_DISABLE_CPU_FEATURES=X86_V4 AVX512F AVX512CD AVX512_SKX AVX512_CLX AVX512_CNL AVX512_ICL AVX512_SPR")
# Sweeps reach an adapter by another way. These have inputs on which NumPy would raise or warn.
lockstep_adapter_cases(adapter.numpy.sweeps LABELS adapter numpy RUN --backend numpy --device cpu
                       integer/pow/i16/exhaustive convert/cast/f32-i32/exhaustive float/sin/f32/exhaustive)
foreach(library IN ITEMS cupy torch torch-compile triton jax numba)
  lockstep_adapter_cases(adapter.${library}.gpu LABELS adapter gpu ${library} RUN --backend ${library})
endforeach()
foreach(binding IN ITEMS cuda-python cupy haskell)
  lockstep_cases(binding.${binding}.gpu LABELS binding gpu ${binding}
                 RUN integer/* channels/* texture/* runtime/* --backend nvrtc --binding ${binding})
  set_tests_properties(binding.${binding}.gpu PROPERTIES SKIP_REGULAR_EXPRESSION
                       "ModuleNotFoundError: No module named '(cuda|cuda.bindings|cupy)';built without GHC")
endforeach()
lockstep_cases(binding.cuda-python.simulated LABELS binding libraries simulated cuda-python
               RUN runtime/* ${simulated} --binding cuda-python)
set_tests_properties(binding.cuda-python.simulated PROPERTIES SKIP_REGULAR_EXPRESSION
                     "ModuleNotFoundError: No module named '(cuda|cuda.bindings)'")
# A sample: the whole quick tier takes these libraries a quarter of an hour on a CPU.
foreach(library IN ITEMS torch triton jax numba)
  set(cases integer/*/i32/* integer/*/u8/* regression/* shape/*/u8/* atomic/*/i32/* channels/*-noise
            reduce/*/i32/whole integer/*/bool/* float/*/f32/edges float/*/f16/edges convert/*/f32-*/edges)
  lockstep_adapter_cases(adapter.${library}.cpu LABELS adapter libraries ${library}
                         RUN --backend ${library} --device cpu ${cases})
endforeach()
# One process, since each spends longer on starting its compiler than on its share of these.
lockstep_adapter_cases(adapter.torch-compile.cpu LABELS adapter libraries torch-compile
                       RUN --backend torch-compile --device cpu --timeout 300 --jobs 1 integer/sub/i32/* regression/*)

# No backend has a part in these, so one entry serves for all.
lockstep_cases(abi.host LABELS abi host RUN abi/* --backend host)
set_tests_properties(abi.host PROPERTIES SKIP_REGULAR_EXPRESSION "found no libclang")
