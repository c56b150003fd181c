# The only part of this folder that backends may link.
lockstep_library(program program/launch.cpp program/operation.cpp program/parse.cpp program/program.cpp
                 program/type.cpp PUBLIC lockstep_base)

lockstep_library(oracles evaluate.cpp floats/format.cpp floats/meanings.cpp integer/meanings.cpp judge.cpp
                 meaning.cpp texture.cpp PUBLIC lockstep_program)
