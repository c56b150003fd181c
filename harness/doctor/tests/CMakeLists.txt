# These stand for a user's files, and a sanitizer would take the addresses that they are about.
set_directory_properties(PROPERTIES COMPILE_OPTIONS "-Wall;-Wextra;-O0" LINK_OPTIONS "")
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY "${CMAKE_CURRENT_BINARY_DIR}")
set(CMAKE_SKIP_BUILD_RPATH ON)

add_executable(starter starter.cpp)

# Bound at once and with no PLT, which the dynamic linker's own audit of calls would miss.
add_executable(starter_linked starter.cpp)
target_compile_definitions(starter_linked PRIVATE LINKED)
target_compile_options(starter_linked PRIVATE -fno-plt)
target_link_options(starter_linked PRIVATE LINKER:-z,now)
target_link_libraries(starter_linked PRIVATE simulated_driver)

add_library(hoarder SHARED hoarder.cpp)
add_executable(starter_hoarder starter.cpp)
target_link_libraries(starter_hoarder PRIVATE -Wl,--no-as-needed hoarder)

find_library(LOCKSTEP_STATIC_CUDART cudart_static PATHS "${LOCKSTEP_TOOLKIT}" PATH_SUFFIXES lib64 lib
             targets/x86_64-linux/lib NO_DEFAULT_PATH)
if(LOCKSTEP_STATIC_CUDART)
  add_executable(starter_runtime starter.cpp)
  target_compile_definitions(starter_runtime PRIVATE RUNTIME)
  target_link_libraries(starter_runtime PRIVATE "${LOCKSTEP_STATIC_CUDART}")
  add_dependencies(harness_tests starter_runtime)
endif()

target_sources(harness_tests PRIVATE doctor_test.cpp)
set_source_files_properties(doctor_test.cpp TARGET_DIRECTORY harness_tests PROPERTIES
                            COMPILE_DEFINITIONS LOCKSTEP_STARTERS="${CMAKE_CURRENT_BINARY_DIR}")
add_dependencies(harness_tests starter starter_hoarder starter_linked)
