# The kinds of target that a folder declares.

# lockstep_add_sources(TARGET PATTERNS...) gives TARGET the files that match, and a precompiled header. Parsing the
# standard headers is half of what a source costs. The linter does without, so a missing #include still shows.
function(lockstep_add_sources target)
  file(GLOB sources CONFIGURE_DEPENDS ${ARGN})
  target_sources(${target} PRIVATE ${sources})
  target_precompile_headers(${target} PRIVATE <algorithm> <array> <chrono> <cmath> <filesystem> <functional> <map>
                            <memory> <mutex> <numeric> <optional> <set> <span> <string> <vector> <fmt/core.h>)
endfunction()

# lockstep_library(NAME PATTERNS... [PUBLIC libs...] [PRIVATE libs...]) makes lockstep_NAME.
function(lockstep_library name)
  cmake_parse_arguments(arg "" "" "PUBLIC;PRIVATE" ${ARGN})
  add_library(lockstep_${name} STATIC)
  lockstep_add_sources(lockstep_${name} ${arg_UNPARSED_ARGUMENTS})
  target_include_directories(lockstep_${name} PUBLIC "${PROJECT_SOURCE_DIR}")
  target_link_libraries(lockstep_${name} PUBLIC ${arg_PUBLIC} PRIVATE ${arg_PRIVATE})
  target_compile_options(lockstep_${name} PRIVATE ${LOCKSTEP_ODR_OPTIONS})
  set_property(GLOBAL APPEND PROPERTY LOCKSTEP_LIBRARIES lockstep_${name})
endfunction()

# lockstep_add_gtest(ENTRY PROGRAM [ARGUMENTS...]) makes a CTest entry of a GoogleTest program. It leaves a list of
# its tests, from which CI learns the names of those that were skipped.
function(lockstep_add_gtest entry)
  add_test(NAME ${entry} COMMAND ${ARGN} --gtest_brief=1
           "--gtest_output=xml:${PROJECT_BINARY_DIR}/results/${entry}/gtest.xml")
  set_tests_properties(${entry} PROPERTIES LABELS unit TIMEOUT 900)
endfunction()

# lockstep_unit_tests(NAME PATTERNS... LINK libs...) makes NAME_tests and the CTest entry unit.NAME.
function(lockstep_unit_tests name)
  cmake_parse_arguments(arg "" "" "LINK" ${ARGN})
  add_executable(${name}_tests)
  lockstep_add_sources(${name}_tests ${arg_UNPARSED_ARGUMENTS})
  target_precompile_headers(${name}_tests PRIVATE <gmock/gmock.h>)
  target_link_libraries(${name}_tests PRIVATE ${arg_LINK} GTest::gmock_main)
  target_compile_definitions(${name}_tests PRIVATE LOCKSTEP_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
  # Optimising GoogleTest's macros takes far longer than it saves.
  target_compile_options(${name}_tests PRIVATE -O0)
  lockstep_add_gtest(unit.${name} ${name}_tests)
endfunction()

# lockstep_embed(TARGET FILES...) lets TARGET take each file as a string literal: #include "FILENAME.inc".
function(lockstep_embed target)
  foreach(file IN LISTS ARGN)
    cmake_path(GET file FILENAME name)
    file(READ "${file}" text)
    file(CONFIGURE OUTPUT "embedded/${name}.inc" CONTENT "R\"embedded(@text@)embedded\"\n" @ONLY)
    set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS "${file}")
  endforeach()
  target_include_directories(${target} PRIVATE "${CMAKE_CURRENT_BINARY_DIR}/embedded")
endfunction()
