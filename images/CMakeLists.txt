lockstep_library(images bmp.cpp difference.cpp formats.cpp generate.cpp jpeg.cpp picture_file.cpp png.cpp stb.cpp
                 PUBLIC lockstep_base PRIVATE PNG::PNG)
target_include_directories(lockstep_images SYSTEM PRIVATE "${STB_INCLUDE_DIR}")
# stb's arithmetic overflows on a damaged file, which must not be undefined.
set_source_files_properties(stb.cpp PROPERTIES COMPILE_OPTIONS "-fwrapv;-fno-sanitize=shift")

lockstep_unit_tests(images tests/picture_file_test.cpp tests/picture_test.cpp LINK lockstep_images PNG::PNG)
