# A library of its own, which the folder's unit tests and their sanitizer build need not wait for.
lockstep_library(merge accept.cpp baseline.cpp benchmarks.cpp compare.cpp coverage.cpp escape.cpp find.cpp
                 findings.cpp gaps.cpp gather.cpp junit.cpp losses.cpp merge.cpp night.cpp out_folder.cpp rapid.cpp
                 same_failure.cpp scan.cpp shards.cpp site.cpp snapshot.cpp summary.cpp traces.cpp wording.cpp
                 PUBLIC lockstep_reports PRIVATE lockstep_parsers)
target_include_directories(lockstep_merge SYSTEM PRIVATE "${RAPIDJSON_INCLUDE_DIR}")
# Only the sources that touch each case or each byte repay a slower build.
set_source_files_properties(accept.cpp baseline.cpp benchmarks.cpp compare.cpp find.cpp findings.cpp gaps.cpp
                            junit.cpp losses.cpp merge.cpp out_folder.cpp same_failure.cpp shards.cpp site.cpp snapshot.cpp
                            summary.cpp traces.cpp wording.cpp
                            PROPERTIES COMPILE_OPTIONS $<$<NOT:$<CONFIG:Debug>>:-O1>)
lockstep_precompile(lockstep_merge)

set(site page.html style.css common.js failure.js matrix.js overview.js plot.js tables.js)
list(TRANSFORM site PREPEND "${CMAKE_CURRENT_SOURCE_DIR}/site/")
lockstep_embed(lockstep_merge ${site})

# RapidJSON 1.1.0 has a member that nothing calls and that clang refuses.
target_compile_options(lockstep_merge PRIVATE $<$<CXX_COMPILER_ID:Clang>:-fdelayed-template-parsing>)
