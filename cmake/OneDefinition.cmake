# The check of the one-definition rule. Two types with one name link without a word, and then share their inline
# functions. g++ sees that only when it links its intermediate code, so each library's objects carry that code beside
# their machine code. Programs are still linked from the machine code, and nothing is compiled twice.

option(LOCKSTEP_CHECK_ODR "Add the test unit.odr, of the one-definition rule; needs g++" OFF)
if(NOT LOCKSTEP_CHECK_ODR)
  return()
endif()
if(NOT CMAKE_CXX_COMPILER_ID STREQUAL "GNU")
  message(FATAL_ERROR "LOCKSTEP_CHECK_ODR needs g++")
endif()

set(LOCKSTEP_ODR_OPTIONS -flto -ffat-lto-objects)
add_link_options(-fno-lto)

# lockstep_add_odr_test(ENTRY LIBRARIES...) merges the libraries' intermediate code, and stops before optimising it.
function(lockstep_add_odr_test entry)
  list(TRANSFORM ARGN REPLACE ".+" "$<TARGET_FILE:\\0>" OUTPUT_VARIABLE archives)
  add_test(NAME ${entry} COMMAND "${CMAKE_CXX_COMPILER}" -flto -r -flinker-output=rel -Werror=odr
           -Werror=lto-type-mismatch -Wl,--whole-archive ${archives} -o ${entry}.o)
  set_tests_properties(${entry} PROPERTIES LABELS unit TIMEOUT 300)
endfunction()
