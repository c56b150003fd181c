# A simulated driver, on which all that calls a driver is tested where there is no GPU.
file(STRINGS "${LOCKSTEP_CUDA_INCLUDE_DIR}/cuda.h" codes REGEX "^ +CUDA_(SUCCESS|ERROR_[A-Z0-9_]+) +=")
string(REGEX MATCHALL "CUDA_[A-Z0-9_]+" codes "${codes}")
list(TRANSFORM codes REPLACE ".+" "{\\0, \"\\0\"},\n")
list(JOIN codes "" codes)
file(CONFIGURE OUTPUT error_names.inc CONTENT "${codes}")

add_library(simulated_driver SHARED contexts.cpp devices.cpp driver.cpp kernels.cpp machine.cpp memory.cpp modules.cpp
            nvml.cpp ptx.cpp sparse_bytes.cpp start.cpp streams.cpp)
set_target_properties(simulated_driver PROPERTIES OUTPUT_NAME cuda SOVERSION 1)
target_include_directories(simulated_driver PRIVATE "${PROJECT_SOURCE_DIR}" "${CMAKE_CURRENT_BINARY_DIR}")
target_link_libraries(simulated_driver PRIVATE cuda_headers ${CMAKE_DL_LIBS})
# Its threads may outlive a dlclose, and it must never call another libcuda's functions for its own.
target_link_options(simulated_driver PRIVATE LINKER:-z,nodelete,-z,defs,-Bsymbolic)
target_precompile_headers(simulated_driver PRIVATE driver.hpp)

# The same, with only the functions that docs/bindings.md says a driver must have.
set(least cuInit cuDriverGetVersion cuDeviceGetCount cuDeviceGet cuDeviceGetName cuDeviceGetUuid* cuDeviceGetAttribute
          cuDevicePrimaryCtxRetain cuCtxSetCurrent cuMemAlloc_v2 cuMemFree_v2 cuMemcpyHtoD_v2 cuMemcpyDtoH_v2
          cuModuleLoadDataEx cuModuleGetFunction cuLaunchKernel cuCtxSynchronize)
file(CONFIGURE OUTPUT least.map CONTENT "{ global: ${least}; local: *; };\n")
add_library(least_driver MODULE $<TARGET_OBJECTS:simulated_driver>)
set_target_properties(least_driver PROPERTIES LINKER_LANGUAGE CXX LINK_DEPENDS "${CMAKE_CURRENT_BINARY_DIR}/least.map")
target_link_libraries(least_driver PRIVATE ${CMAKE_DL_LIBS})
target_link_options(least_driver PRIVATE LINKER:-z,nodelete,-Bsymbolic
                    "LINKER:--version-script=${CMAKE_CURRENT_BINARY_DIR}/least.map")
