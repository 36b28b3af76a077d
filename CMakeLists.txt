cmake_minimum_required(VERSION 3.22)
project(headrace VERSION 0.2.0 LANGUAGES C CXX)

set(HEADRACE_CUDA AUTO CACHE STRING "Build the CUDA back end: AUTO, ON or OFF")
set(HEADRACE_MPI AUTO CACHE STRING "Build what --mpi loads: AUTO, ON or OFF")
set(HEADRACE_SANITIZE "" CACHE STRING "Sanitizers, such as address,undefined")
option(HEADRACE_TESTS "Build the tests" ${PROJECT_IS_TOP_LEVEL})
option(HEADRACE_PYTHON "Build the Python package, which needs nanobind" OFF)
option(HEADRACE_UNITY "Compile each module as one unit" ON)
option(HEADRACE_WERROR "Treat the compiler's warnings as errors" OFF)

if(PROJECT_IS_TOP_LEVEL AND NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "" FORCE)
endif()
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_CXX_VISIBILITY_PRESET hidden)
set(CMAKE_CUDA_VISIBILITY_PRESET hidden)
set(CMAKE_VISIBILITY_INLINES_HIDDEN ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)

include(GNUInstallDirs)
include(cmake/Dependencies.cmake)
include(cmake/RunPaths.cmake)
include(cmake/Sanitizers.cmake)
include(cmake/Tables.cmake)
include(cmake/Unity.cmake)

# Without contraction, a * b + c rounds twice, as it does in NumPy.
set(flags -Wall -Wextra -ffp-contract=off -fno-semantic-interposition
          $<$<BOOL:${HEADRACE_WERROR}>:-Werror>)

if(CMAKE_CXX_COMPILER_ID STREQUAL "GNU")
  # These two misfire inside the standard library's strings and vectors.
  list(APPEND flags -Wno-restrict -Wno-maybe-uninitialized)
endif()
add_compile_options("$<$<COMPILE_LANGUAGE:CXX>:${flags}>")

add_subdirectory(src)
add_subdirectory(apps)
include(cmake/Package.cmake)
if(HEADRACE_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
