cmake_minimum_required(VERSION 3.25)
project(Lockstep VERSION 0.1.0 LANGUAGES CXX)

list(APPEND CMAKE_MODULE_PATH "${PROJECT_SOURCE_DIR}/cmake")
include(Settings)
include(OneDefinition)
include(Dependencies)
include(Targets)

enable_testing()

# Each folder may depend only on those before it.
set(LOCKSTEP_FOLDERS base program images oracles formats reports backends abi engine suites harness)
foreach(folder IN LISTS LOCKSTEP_FOLDERS)
  add_subdirectory(${folder})
endforeach()

if(LOCKSTEP_CHECK_ODR)
  get_property(libraries GLOBAL PROPERTY LOCKSTEP_LIBRARIES)
  lockstep_add_odr_test(unit.odr ${libraries})
endif()

include(Packaging)
add_subdirectory(.ci/tests)
if(LOCKSTEP_SANITIZE)
  include(Sanitized)
endif()

add_test(NAME unit.includes COMMAND python3 -B "${PROJECT_SOURCE_DIR}/cmake/check_includes.py" "${PROJECT_SOURCE_DIR}"
                                    ${LOCKSTEP_FOLDERS})
set_tests_properties(unit.includes PROPERTIES LABELS unit)
