lockstep_library(images *.cpp PUBLIC lockstep_base PRIVATE JPEG::JPEG PkgConfig::exif PNG::PNG)

lockstep_unit_tests(images tests/*.cpp LINK lockstep_images PNG::PNG)
