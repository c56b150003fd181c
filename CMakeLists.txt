cmake_minimum_required(VERSION 3.25)
project(Lockstep VERSION 0.1.0 LANGUAGES CXX)

list(APPEND CMAKE_MODULE_PATH "${PROJECT_SOURCE_DIR}/cmake")
include(Settings)
include(Dependencies)
include(Targets)

enable_testing()

# Each folder may depend only on those before it.
set(LOCKSTEP_FOLDERS base oracles images reports backends abi suites harness fuzz)
foreach(folder IN LISTS LOCKSTEP_FOLDERS)
  add_subdirectory(${folder})
endforeach()

lockstep_precompile(lockstep_parsers lockstep_oracles lockstep_backends lockstep_adapters lockstep_suites
                    lockstep_harness oracles_tests backends_tests suites_tests harness_tests)

include(Packaging)
add_subdirectory(.ci/tests)
if(LOCKSTEP_SANITIZE)
  include(Sanitized)
endif()

add_test(NAME unit.includes COMMAND "${CMAKE_COMMAND}" "-DFOLDERS=${LOCKSTEP_FOLDERS}"
         "-DROOT=${PROJECT_SOURCE_DIR}" -P "${PROJECT_SOURCE_DIR}/cmake/CheckIncludes.cmake")
set_tests_properties(unit.includes PROPERTIES LABELS unit)
