lockstep_library(reports *.cpp PUBLIC lockstep_base PRIVATE nlohmann_json::nlohmann_json)
lockstep_unit_tests(reports tests/diagnosis_test.cpp tests/reports_test.cpp LINK lockstep_reports nlohmann_json::nlohmann_json)
add_subdirectory(merge)
