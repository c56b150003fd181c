lockstep_library(formats arrays/*.cpp cases/*.cpp dialects/*.cpp expectations/*.cpp toml/*.cpp
                 PUBLIC lockstep_oracles PRIVATE tomlplusplus::tomlplusplus PkgConfig::zip)
lockstep_unit_tests(formats tests/*.cpp LINK lockstep_formats)
add_subdirectory(fuzz)
