# constants_of(TABLE HEADER PREFIX) lists a header's enumerators as {"NAME", NUMBER}, for #include "TABLE.inc".
function(constants_of table header prefix)
  set(pattern "^ *(${prefix}[A-Za-z0-9_]+) *= *([0-9]+)")
  file(STRINGS "${LOCKSTEP_CUDA_INCLUDE_DIR}/${header}" lines REGEX "${pattern}")
  set(rows "")
  foreach(line IN LISTS lines)
    if(line MATCHES "${pattern}")
      string(APPEND rows "{\"${CMAKE_MATCH_1}\", ${CMAKE_MATCH_2}},\n")
    endif()
  endforeach()
  file(CONFIGURE OUTPUT "${table}.inc" CONTENT "${rows}")
endfunction()

constants_of(attributes cuda.h CU_DEVICE_ATTRIBUTE_)
constants_of(driver_errors cuda.h CUDA_ERROR_)
constants_of(runtime_errors driver_types.h cudaError)

lockstep_library(bindings *.cpp PUBLIC lockstep_adapters PRIVATE cuda_headers)
target_include_directories(lockstep_bindings PRIVATE "${CMAKE_CURRENT_BINARY_DIR}")

# It is loaded into other people's programs, whose C++ library it must neither need nor disturb.
add_library(lockstep-probe MODULE probe/driver.cpp probe/probe.cpp probe/process.cpp)
target_include_directories(lockstep-probe PRIVATE "${PROJECT_SOURCE_DIR}")
target_link_libraries(lockstep-probe PRIVATE cuda_headers ${CMAKE_DL_LIBS})
target_compile_options(lockstep-probe PRIVATE -fno-exceptions -fvisibility=hidden)
target_link_options(lockstep-probe PRIVATE -static-libstdc++ -static-libgcc LINKER:--exclude-libs,ALL)
set_target_properties(lockstep-probe PROPERTIES PREFIX ""
                      LIBRARY_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/libexec/lockstep")
add_dependencies(lockstep_bindings lockstep-probe)
