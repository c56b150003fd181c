# The only part of this folder that backends may link.
lockstep_library(program program/launch.cpp program/operation.cpp program/parse.cpp program/program.cpp
                 program/type.cpp PUBLIC lockstep_base)

lockstep_library(oracles case_file.cpp dialect.cpp evaluate.cpp floats/format.cpp floats/meanings.cpp
                 integer/meanings.cpp judge.cpp meaning.cpp texture.cpp toml_file.cpp value_text.cpp
                 PUBLIC lockstep_program PRIVATE tomlplusplus::tomlplusplus PkgConfig::mpfr)

lockstep_unit_tests(oracles tests/files_test.cpp tests/float_test.cpp tests/integer_test.cpp
                    tests/program_test.cpp LINK lockstep_oracles PkgConfig::mpfr PkgConfig::gmp)
