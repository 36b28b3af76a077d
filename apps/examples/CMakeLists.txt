# A project of its own, which uses Headrace as yours would.
cmake_minimum_required(VERSION 3.25)
project(headrace_examples LANGUAGES CXX)

set(HEADRACE_GIT "" CACHE STRING "A repository to build Headrace from, instead of finding it")
if(HEADRACE_GIT)
  include(FetchContent)
  FetchContent_Declare(headrace GIT_REPOSITORY ${HEADRACE_GIT} GIT_TAG main)
  FetchContent_MakeAvailable(headrace)
else()
  find_package(headrace 0.2 REQUIRED)
endif()

# Each checks its results, and fails if one is wrong.
enable_testing()
function(add_example source)
  cmake_path(GET source STEM name)
  add_executable(${name} ${source})
  target_link_libraries(${name} PRIVATE headrace::headrace)
  add_test(NAME ${name} COMMAND ${name})
endfunction()

add_example(first.cpp)

include(CheckLanguage)
check_language(CUDA)
if(CMAKE_CUDA_COMPILER)
  set(CMAKE_CUDA_ARCHITECTURES 75 CACHE STRING "GPUs to compile for")
  enable_language(CUDA)
  string(APPEND CMAKE_CUDA_FLAGS " -std=c++20")  # CUDA_STANDARD 20 needs CMake 3.25.2.
  add_example(kernels.cu)
else()
  set_source_files_properties(kernels.cu PROPERTIES LANGUAGE CXX)
  add_example(kernels.cu)
endif()
# The first example reads the samples, and writes beside them.
file(COPY ../../data DESTINATION .)
