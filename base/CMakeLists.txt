lockstep_library(base *.cpp PUBLIC fmt::fmt PRIVATE PkgConfig::xxhash Threads::Threads)

lockstep_library(system system/*.cpp PUBLIC lockstep_base ${CMAKE_DL_LIBS})
add_executable(lockstep-tether system/tether/main.cpp system/tether/tracer.cpp)
target_include_directories(lockstep-tether PRIVATE "${PROJECT_SOURCE_DIR}")
set_target_properties(lockstep-tether PROPERTIES RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/libexec/lockstep")
add_dependencies(lockstep_system lockstep-tether)

lockstep_unit_tests(base tests/*.cpp LINK lockstep_system)
