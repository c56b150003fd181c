add_subdirectory(bindings)

lockstep_library(backends cuda/*.cpp cuda/compile/*.cpp cuda/faults/*.cpp cuda/source/*.cpp cuda/standalone/*.cpp
                 cuda/statements/*.cpp PUBLIC lockstep_bindings PRIVATE cuda_headers)
lockstep_embed(lockstep_backends cuda/source/atomics.cuh cuda/source/folds.cuh cuda/standalone/support.cuh
               cuda/source/digest.cuh cuda/source/floats.cuh cuda/source/host_floats.cuh
               cuda/source/host_shim.cuh cuda/source/narrow.cuh cuda/source/prelude.cuh ../program/maps.cuh)
set_source_files_properties(cuda/compile/toolkit.cpp PROPERTIES
                            COMPILE_DEFINITIONS LOCKSTEP_TOOLKIT="${LOCKSTEP_TOOLKIT}")

add_executable(lockstep-nvrtc cuda/compile/nvrtc/main.cpp)
target_link_libraries(lockstep-nvrtc PRIVATE lockstep_system cuda_headers)
set_target_properties(lockstep-nvrtc PROPERTIES RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/libexec/lockstep")
add_dependencies(lockstep_backends lockstep-nvrtc)

lockstep_library(adapters adapters/*.cpp
                 PUBLIC lockstep_program lockstep_system PRIVATE nlohmann_json::nlohmann_json)
file(CREATE_LINK "${CMAKE_CURRENT_SOURCE_DIR}/adapters/python" "${PROJECT_BINARY_DIR}/share/lockstep/python" SYMBOLIC)

add_subdirectory(adapters/haskell)

add_executable(lockstep-binding cuda/server/main.cpp cuda/server/verbs.cpp)
target_link_libraries(lockstep-binding PRIVATE lockstep_backends nlohmann_json::nlohmann_json)
set_target_properties(lockstep-binding PROPERTIES RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/libexec/lockstep")

lockstep_unit_tests(backends tests/*.cpp LINK lockstep_backends)
target_compile_definitions(backends_tests PRIVATE LOCKSTEP_CUDA_HEADERS="${LOCKSTEP_CUDA_INCLUDE_DIR}")
