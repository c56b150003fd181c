lockstep_library(suites *.cpp abi/*.cpp atomic/*.cpp channels/*.cpp convert/*.cpp float/*.cpp fused/*.cpp integer/*.cpp
                 reduce/*.cpp regression/*.cpp runtime/*.cpp shape/*.cpp texture/*.cpp
                 PUBLIC lockstep_abi lockstep_engine PRIVATE rapidcheck)
add_dependencies(lockstep_suites lockstep-binding)
set(bindings by_address.json by_name.h generated.rs)
list(TRANSFORM bindings PREPEND "${PROJECT_SOURCE_DIR}/fixtures/abi/")
lockstep_embed(lockstep_suites ${bindings})

lockstep_unit_tests(suites tests/*.cpp LINK lockstep_suites)
