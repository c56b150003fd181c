# Everything that Lockstep takes from outside. install-packages.sh and install-toolkit.sh install all of it.

find_package(Threads REQUIRED)
find_package(fmt REQUIRED)
find_package(CLI11 REQUIRED)
find_package(nlohmann_json REQUIRED)
find_package(tomlplusplus REQUIRED)
find_package(JPEG REQUIRED)
find_package(PNG REQUIRED)
find_package(GTest REQUIRED)
find_package(rapidcheck REQUIRED)
find_package(benchmark REQUIRED)

find_package(PkgConfig REQUIRED)
pkg_check_modules(xxhash REQUIRED IMPORTED_TARGET libxxhash)
pkg_check_modules(gmp REQUIRED IMPORTED_TARGET gmpxx)
pkg_check_modules(mpfr REQUIRED IMPORTED_TARGET mpfr>=4.2)
pkg_check_modules(zip REQUIRED IMPORTED_TARGET libzip)
pkg_check_modules(sleef REQUIRED IMPORTED_TARGET sleef)
pkg_check_modules(exif REQUIRED IMPORTED_TARGET libexif)
find_path(RAPIDJSON_INCLUDE_DIR rapidjson/reader.h REQUIRED)

# libclang is loaded at run time, so only its headers are needed, of any release from 14 on. They depend on no
# particular glibc, so a portable build takes this machine's too. The link keeps their neighbours off the search path.
file(GLOB llvm_headers /usr/lib/llvm-*/include)
list(SORT llvm_headers COMPARE NATURAL ORDER DESCENDING)
find_path(LOCKSTEP_CLANG_INCLUDE_DIR clang-c/Index.h PATHS ${llvm_headers} NO_CMAKE_FIND_ROOT_PATH)
if(NOT LOCKSTEP_CLANG_INCLUDE_DIR)
  message(FATAL_ERROR "Building needs libclang's header clang-c/Index.h: libclang-19-dev on Debian and Ubuntu, "
                      "clang-devel on Fedora. -DLOCKSTEP_CLANG_INCLUDE_DIR=FOLDER names the folder that holds clang-c.")
endif()
file(MAKE_DIRECTORY "${PROJECT_BINARY_DIR}/clang-headers")
file(CREATE_LINK "${LOCKSTEP_CLANG_INCLUDE_DIR}/clang-c" "${PROJECT_BINARY_DIR}/clang-headers/clang-c" SYMBOLIC)
add_library(clang_headers INTERFACE)
target_include_directories(clang_headers SYSTEM INTERFACE "${PROJECT_BINARY_DIR}/clang-headers")

# Only the toolkit's headers are needed to build: its libraries are loaded at run time.
include(Toolkit)
add_library(cuda_headers INTERFACE)
target_include_directories(cuda_headers SYSTEM INTERFACE "${LOCKSTEP_CUDA_INCLUDE_DIR}")
