lockstep_library(program *.cpp statements/*.cpp PUBLIC lockstep_base)

# Each file in statements/ is a kind of statement. The oracles and the CUDA backend make their tables from this list.
file(GLOB kinds RELATIVE "${CMAKE_CURRENT_SOURCE_DIR}/statements" statements/*.cpp)
list(TRANSFORM kinds REPLACE "(.+)\\.cpp" "LOCKSTEP_KIND(\\1)\n")
list(JOIN kinds "" kinds)
file(CONFIGURE OUTPUT generated/statement_kinds.inc CONTENT "${kinds}")
target_include_directories(lockstep_program PUBLIC "${CMAKE_CURRENT_BINARY_DIR}/generated")

lockstep_unit_tests(program tests/*.cpp LINK lockstep_program)
