lockstep_library(program *.cpp PUBLIC lockstep_base)
