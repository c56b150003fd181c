# Everything that Lockstep takes from outside. `./dev` installs all of it.

find_package(Threads REQUIRED)
find_package(fmt REQUIRED)
find_package(CLI11 REQUIRED)
find_package(nlohmann_json REQUIRED)
find_package(tomlplusplus REQUIRED)
find_package(PNG REQUIRED)
find_package(GTest REQUIRED)
find_package(rapidcheck REQUIRED)

find_package(PkgConfig REQUIRED)
pkg_check_modules(xxhash REQUIRED IMPORTED_TARGET libxxhash)
pkg_check_modules(gmp REQUIRED IMPORTED_TARGET gmpxx)
pkg_check_modules(mpfr REQUIRED IMPORTED_TARGET mpfr)
find_path(STB_INCLUDE_DIR stb_image.h PATH_SUFFIXES stb REQUIRED)

# Only the toolkit's headers are needed to build: its libraries are loaded at run time.
find_program(LOCKSTEP_NVCC nvcc HINTS ${LOCKSTEP_TOOLKIT} ENV CUDA_HOME ENV CUDA_PATH PATHS /usr/local/cuda
             PATH_SUFFIXES bin REQUIRED)
file(REAL_PATH "${LOCKSTEP_NVCC}" toolkit)
cmake_path(GET toolkit PARENT_PATH toolkit)
cmake_path(GET toolkit PARENT_PATH toolkit)
set(LOCKSTEP_TOOLKIT "${toolkit}" CACHE PATH "The CUDA toolkit to build against, and to fall back on at run time")
find_path(LOCKSTEP_CUDA_INCLUDE_DIR nvrtc.h HINTS "${LOCKSTEP_TOOLKIT}"
          PATH_SUFFIXES include targets/x86_64-linux/include REQUIRED)
add_library(cuda_headers INTERFACE)
target_include_directories(cuda_headers SYSTEM INTERFACE "${LOCKSTEP_CUDA_INCLUDE_DIR}")
