lockstep_library(abi *.cpp PUBLIC lockstep_base clang_headers PRIVATE nlohmann_json::nlohmann_json ${CMAKE_DL_LIBS})
lockstep_embed(lockstep_abi stand_in.h)

lockstep_unit_tests(abi tests/abi_test.cpp tests/reader_test.cpp LINK lockstep_abi)
target_compile_definitions(abi_tests PRIVATE LOCKSTEP_CUDA_HEADERS="${LOCKSTEP_CUDA_INCLUDE_DIR}")
lockstep_add_gtest(unit.abi.without-libclang abi_tests --gtest_filter=Reader.*)
set_tests_properties(unit.abi.without-libclang PROPERTIES ENVIRONMENT LOCKSTEP_LIBCLANG=./absent.so)
