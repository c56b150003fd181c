# What `cmake --install` installs, and the bundle that CPack makes of it.

# All that is installed, without the tests, which take as long again to build.
add_custom_target(installable)

# lockstep_install_program(TARGET FOLDER) installs a program that looks for its libraries in lib/ first.
function(lockstep_install_program target folder)
  file(RELATIVE_PATH libraries "/${folder}" /lib)
  # The same in the build tree, where CMake would pad the path with entries that mean the current folder.
  set_target_properties(${target} PROPERTIES INSTALL_RPATH "$ORIGIN/${libraries}" BUILD_WITH_INSTALL_RPATH ON
                                             INSTALL_RPATH_USE_LINK_PATH ON)
  # Unlike a RUNPATH, an RPATH also serves the libraries' own dependencies.
  target_link_options(${target} PRIVATE LINKER:--disable-new-dtags)
  install(TARGETS ${target} RUNTIME DESTINATION "${folder}")
  add_dependencies(installable ${target})
endfunction()

lockstep_install_program(lockstep bin)
lockstep_install_program(lockstep-gtest bin)
lockstep_install_program(lockstep-bench bin)
lockstep_install_program(lockstep-oracle-test bin)
install(PROGRAMS harness/benchmarks/lockstep-compare-cts DESTINATION bin)
lockstep_install_program(lockstep-nvrtc libexec/lockstep)
lockstep_install_program(lockstep-tether libexec/lockstep)
lockstep_install_program(lockstep-devices libexec/lockstep)
lockstep_install_program(lockstep-binding libexec/lockstep)
install(TARGETS lockstep-probe lockstep-watcher LIBRARY DESTINATION libexec/lockstep)
install(DIRECTORY backends/adapters/python DESTINATION share/lockstep PATTERN __pycache__ EXCLUDE)
install(DIRECTORY fixtures DESTINATION share/lockstep)
install(FILES README.md DESTINATION share/doc/lockstep)
install(DIRECTORY docs DESTINATION share/doc/lockstep)
# Without what following their instructions leaves in a checkout.
install(DIRECTORY examples DESTINATION share/doc/lockstep
        REGEX "/examples/[^/]+/(adapter|build|lockstep-results)$" EXCLUDE PATTERN .clang-tidy EXCLUDE)

# What find_package(Lockstep) reads. It links nothing, so it suits a project of any word size.
include(CMakePackageConfigHelpers)
set(version_file "${PROJECT_BINARY_DIR}/package/LockstepConfigVersion.cmake")
write_basic_package_version_file("${version_file}" COMPATIBILITY SameMajorVersion ARCH_INDEPENDENT)
install(DIRECTORY cmake/package/ DESTINATION share/cmake/Lockstep)
install(FILES "${version_file}" DESTINATION share/cmake/Lockstep)

set(CPACK_GENERATOR TGZ)
set(CPACK_PACKAGE_FILE_NAME lockstep)
set(CPACK_PACKAGE_DIRECTORY "${PROJECT_BINARY_DIR}")
set(CPACK_STRIP_FILES ON)
set(CPACK_VERBATIM_VARIABLES ON)
# Only the bundle carries libraries: in a shared prefix they would hide the system's own.
set(CPACK_PRE_BUILD_SCRIPTS "${CMAKE_CURRENT_LIST_DIR}/bundle/FinishBundle.cmake")
set(CPACK_LOCKSTEP_PORTABLE "${LOCKSTEP_PORTABLE}")
# One path from each static or header-only library, by which to find its copyright file.
set(CPACK_LOCKSTEP_COMPILED_IN "${CLI11_DIR}" "${GTest_DIR}" "${nlohmann_json_DIR}" "${rapidcheck_DIR}"
                               "${tomlplusplus_DIR}" "${RAPIDJSON_INCLUDE_DIR}/rapidjson"
                               "${LOCKSTEP_CLANG_INCLUDE_DIR}/clang-c/Index.h")
if(TARGET lockstep-binding-haskell)
  get_target_property(CPACK_LOCKSTEP_HASKELL_LINKED_FILES lockstep-binding-haskell LINKED_FILES)
endif()
include(CPack)

add_test(NAME unit.portable COMMAND "${CMAKE_CURRENT_LIST_DIR}/bundle/test-check-portable.sh" "${CMAKE_CXX_COMPILER}")
set_tests_properties(unit.portable PROPERTIES LABELS unit TIMEOUT 300)
