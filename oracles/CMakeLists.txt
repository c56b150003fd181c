lockstep_library(oracles causes/*.cpp expressions/*.cpp floats/*.cpp folds/*.cpp integer/*.cpp judge/*.cpp
                 programs/*.cpp statements/*.cpp values/*.cpp vector/*.cpp PUBLIC lockstep_program PRIVATE PkgConfig::mpfr PkgConfig::sleef)
# Sweeps need their loops vectorized. Nothing reads errno or the exception flags, which would stand in the way.
target_compile_options(lockstep_oracles PRIVATE -fno-math-errno -fno-trapping-math $<$<CONFIG:Release>:-O3>)
set_source_files_properties(vector/sleef_calls_avx2.cpp PROPERTIES COMPILE_OPTIONS -mavx2 SKIP_PRECOMPILE_HEADERS ON)
set_source_files_properties(vector/sleef_calls_avx512.cpp PROPERTIES COMPILE_OPTIONS -mavx512f SKIP_PRECOMPILE_HEADERS ON)

# The tests state their dialects and cases as users do.
lockstep_unit_tests(oracles tests/*.cpp causes/tests/*.cpp LINK lockstep_formats PkgConfig::mpfr PkgConfig::gmp)

add_executable(lockstep-oracle-test tests/installed/fast_path_test.cpp)
target_link_libraries(lockstep-oracle-test PRIVATE lockstep_formats GTest::gtest_main)
lockstep_add_gtest(unit.fast-paths lockstep-oracle-test)
