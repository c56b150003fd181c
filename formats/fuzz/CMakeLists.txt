# Only `./dev fuzz` and `./dev sanitize` build this. Other builds know of it so that it is linted.
add_executable(lockstep-fuzz EXCLUDE_FROM_ALL fuzz.cpp)
target_link_libraries(lockstep-fuzz PRIVATE lockstep_abi lockstep_formats lockstep_images PNG::PNG)
target_link_options(lockstep-fuzz PRIVATE -fsanitize=fuzzer)
