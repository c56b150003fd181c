# Run by CPack on the staged bundle: adds the shared libraries that its programs need, and their licences.
cmake_minimum_required(VERSION 3.25)

set(bundle "${CPACK_TEMPORARY_DIRECTORY}")
set(licences "${bundle}/share/doc/lockstep/licences")

# Copies the copyright file of the package that owns `path`, and the licence texts that it refers to.
function(carry_copyright path)
  # dpkg may know a library under /lib or under /usr/lib.
  string(REGEX REPLACE "^/usr/" "/" pattern "${path}")
  execute_process(COMMAND dpkg-query --search "*${pattern}" OUTPUT_VARIABLE owner ERROR_QUIET)
  string(REGEX MATCH "^[^:,]+" package "${owner}")
  set(copyright "/usr/share/doc/${package}/copyright")
  if(NOT package OR NOT EXISTS "${copyright}")
    message(WARNING "Found no copyright file for ${path}: add its licence before passing the bundle on.")
    return()
  endif()
  file(COPY_FILE "${copyright}" "${licences}/${package}.copyright")
  file(READ "${copyright}" text)
  string(REGEX MATCHALL "/usr/share/common-licenses/[-A-Za-z0-9.]*[A-Za-z0-9]" references "${text}")
  foreach(reference IN LISTS references)
    cmake_path(GET reference FILENAME name)
    if(EXISTS "${reference}")
      file(COPY_FILE "${reference}" "${licences}/${name}")
    endif()
  endforeach()
endfunction()

# The C and C++ run-time libraries and CUDA's must be those of the machine that the bundle runs on.
set(CMAKE_GET_RUNTIME_DEPENDENCIES_PLATFORM linux+elf)
file(GLOB_RECURSE programs "${bundle}/bin/*" "${bundle}/libexec/*")
list(FILTER programs EXCLUDE REGEX "/lockstep-compare-cts$")  # a script
file(GET_RUNTIME_DEPENDENCIES EXECUTABLES ${programs} RESOLVED_DEPENDENCIES_VAR libraries
     PRE_EXCLUDE_REGEXES "^ld-linux" "^lib(c|dl|m|mvec|pthread|rt|gcc_s|stdc\\+\\+)\\.so" "^lib(cuda|nv)")

file(MAKE_DIRECTORY "${bundle}/lib" "${licences}")
foreach(library IN LISTS libraries)
  cmake_path(GET library FILENAME name)
  file(COPY_FILE "${library}" "${bundle}/lib/${name}")
endforeach()
foreach(path IN LISTS libraries CPACK_LOCKSTEP_COMPILED_IN)
  carry_copyright("${path}")
endforeach()
