# The Haskell binding and its adapter, if GHC and aeson are there.
find_program(LOCKSTEP_GHC ghc)
find_program(LOCKSTEP_HSC2HS hsc2hs)
if(NOT LOCKSTEP_GHC OR NOT LOCKSTEP_HSC2HS)
  message(STATUS "No ghc and hsc2hs, so there will be no --binding haskell")
  return()
endif()
execute_process(COMMAND "${LOCKSTEP_GHC}" -package-env=- -package aeson --abi-hash RESULT_VARIABLE lacks_aeson
                OUTPUT_QUIET ERROR_QUIET)
if(lacks_aeson)
  message(STATUS "GHC has no aeson (libghc-aeson-dev on Debian and Ubuntu), so there will be no --binding haskell")
  return()
endif()

set(sources Main.hs Adapter/Read.hs Adapter/Verbs.hs Cuda/Call.hs)
foreach(module IN ITEMS Adapter/Process Cuda/Driver Cuda/Texture)
  set(source "${CMAKE_CURRENT_SOURCE_DIR}/${module}.hsc")
  set(made "${CMAKE_CURRENT_BINARY_DIR}/${module}.hs")
  cmake_path(GET made PARENT_PATH folder)
  file(MAKE_DIRECTORY "${folder}")
  add_custom_command(OUTPUT "${made}" DEPENDS "${source}" "${LOCKSTEP_CUDA_INCLUDE_DIR}/cuda.h" VERBATIM
                     COMMAND "${LOCKSTEP_HSC2HS}" "-I${LOCKSTEP_CUDA_INCLUDE_DIR}" -o "${made}" "${source}")
  list(APPEND sources "${made}")
endforeach()

set(program "${PROJECT_BINARY_DIR}/libexec/lockstep/lockstep-binding-haskell")
file(MAKE_DIRECTORY "${PROJECT_BINARY_DIR}/libexec/lockstep")
set(linked_files "${CMAKE_CURRENT_BINARY_DIR}/linked-files.d")  # for the bundle's list of licences
# The bundle carries GMP and libffi in lib/. The user's GHCRTS and package environment are for other programs.
set(flags -v0 -O0 -Wall $<$<BOOL:${LOCKSTEP_WERROR}>:-Werror> -threaded -rtsopts=ignoreAll -package-env=-
          -optl-s "-optl-Wl,-rpath,$ORIGIN/../../lib,--disable-new-dtags"
          "-optl-Wl,--dependency-file=${linked_files}")
# GHC leaves a program alone if its sources' contents are as they were.
add_custom_command(OUTPUT "${program}" DEPENDS ${sources} WORKING_DIRECTORY "${CMAKE_CURRENT_SOURCE_DIR}"
                   COMMAND "${LOCKSTEP_GHC}" ${flags} "-i${CMAKE_CURRENT_BINARY_DIR}"
                           -outputdir "${CMAKE_CURRENT_BINARY_DIR}/objects" -o "${program}" Main.hs
                   COMMAND "${CMAKE_COMMAND}" -E touch "${program}"
                   COMMENT "Building the Haskell binding" VERBATIM COMMAND_EXPAND_LISTS)
add_custom_target(lockstep-binding-haskell ALL DEPENDS "${program}")
set_target_properties(lockstep-binding-haskell PROPERTIES LINKED_FILES "${linked_files}")
cmake_language(DEFER DIRECTORY "${PROJECT_SOURCE_DIR}" CALL add_dependencies lockstep lockstep-binding-haskell)
install(PROGRAMS "${program}" DESTINATION libexec/lockstep)
