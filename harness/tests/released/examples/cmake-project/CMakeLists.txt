# A project that runs Lockstep's suites from its own ctest. docs/adopting.md describes the function.
#
#   cmake -S . -B build -DCMAKE_PREFIX_PATH=/where/you/unpacked/lockstep
#   cmake --build build
#   ctest --test-dir build --output-on-failure
cmake_minimum_required(VERSION 3.20)
project(LockstepExample LANGUAGES C)

add_executable(adapter ../c-adapter/adapter.c)
target_compile_features(adapter PRIVATE c_std_11)
target_link_libraries(adapter PRIVATE m)

enable_testing()
find_package(Lockstep 0.1 REQUIRED)
lockstep_add_tests(c ADAPTER adapter DEVICE cpu)
