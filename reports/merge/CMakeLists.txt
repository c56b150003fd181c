# A library of its own, which the folder's unit tests and their sanitizer build need not wait for.
lockstep_library(merge *.cpp PUBLIC lockstep_reports PRIVATE lockstep_formats nlohmann_json::nlohmann_json)
target_include_directories(lockstep_merge SYSTEM PRIVATE "${RAPIDJSON_INCLUDE_DIR}")

set(site page.html style.css common.js failure.js matrix.js overview.js plot.js tables.js)
list(TRANSFORM site PREPEND "${CMAKE_CURRENT_SOURCE_DIR}/site/")
lockstep_embed(lockstep_merge ${site})
