lockstep_library(reports json.cpp result.cpp terminal.cpp PUBLIC lockstep_base PRIVATE nlohmann_json::nlohmann_json)
