lockstep_library(base digest.cpp files.cpp letters.cpp parallel.cpp text.cpp
                 PUBLIC fmt::fmt PRIVATE PkgConfig::xxhash Threads::Threads)
lockstep_unit_tests(base tests/base_test.cpp LINK lockstep_base)
