lockstep_library(abi audit.cpp c_source.cpp c_unit.cpp changes.cpp compare.cpp expression.cpp findings.cpp
                 headers.cpp json.cpp libclang.cpp literals.cpp names.cpp outline.cpp rust.cpp rust_syntax.cpp
                 sources.cpp symbols.cpp targets.cpp tokens.cpp
                 PUBLIC lockstep_base PRIVATE nlohmann_json::nlohmann_json ${CMAKE_DL_LIBS})
lockstep_embed(lockstep_abi stand_in.h)
lockstep_precompile(lockstep_abi)
# An audit takes a second or so, much of it in libclang, and optimising would double the time to build this.
target_compile_options(lockstep_abi PRIVATE -O0)

lockstep_unit_tests(abi tests/abi_test.cpp tests/reader_test.cpp LINK lockstep_abi)
target_compile_definitions(abi_tests PRIVATE LOCKSTEP_CUDA_HEADERS="${LOCKSTEP_CUDA_INCLUDE_DIR}")
lockstep_add_gtest(unit.abi.without-libclang abi_tests --gtest_filter=Reader.*)
set_tests_properties(unit.abi.without-libclang PROPERTIES ENVIRONMENT LOCKSTEP_LIBCLANG=./absent.so)
