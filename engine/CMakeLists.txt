lockstep_library(engine *.cpp cases/*.cpp check/*.cpp inputs/*.cpp known/*.cpp reduce/*.cpp repro/*.cpp sweep/*.cpp
                 trial/*.cpp
                 PUBLIC lockstep_backends lockstep_formats lockstep_images lockstep_reports PRIVATE rapidcheck)
