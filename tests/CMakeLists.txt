find_package(doctest 2.4.9 REQUIRED)
find_package(Python3 3.10 COMPONENTS Interpreter)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} *.cpp)
list(FILTER sources EXCLUDE REGEX "^(faults|fuzz)/")
if(NOT headrace_has_cuda)
  list(REMOVE_ITEM sources cuda/compile_test.cpp)
endif()
if(NOT headrace_has_opencl)
  list(FILTER sources EXCLUDE REGEX "^opencl/")
endif()
add_executable(headrace-tests ${sources})
target_include_directories(headrace-tests PRIVATE ${CMAKE_CURRENT_SOURCE_DIR})
target_compile_definitions(headrace-tests PRIVATE DOCTEST_CONFIG_SUPER_FAST_ASSERTS
  HEADRACE_SANITIZED=$<IF:$<BOOL:${HEADRACE_SANITIZE}>,true,false>
  HEADRACE_COMMAND_TESTS="${CMAKE_CURRENT_SOURCE_DIR}/command")
target_compile_options(headrace-tests PRIVATE $<$<CONFIG:Release>:-O1>)
target_link_libraries(headrace-tests PRIVATE headrace_internals doctest::doctest nlohmann_json::nlohmann_json)
headrace_unite(headrace-tests)
set_source_files_properties(support/main.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)

set(CMAKE_CXX_VISIBILITY_PRESET default)  # These two are there to be found.
add_library(headrace_faults MODULE faults/faults.cpp)
target_compile_options(headrace_faults PRIVATE -fno-sanitize=all -U_FORTIFY_SOURCE)
if(headrace_has_cuda)
  add_library(headrace_profiler MODULE faults/profiler.cpp)
  target_include_directories(headrace_profiler SYSTEM PRIVATE ${CUDAToolkit_INCLUDE_DIRS})
endif()
add_subdirectory(fuzz)

# NumPy's answers are made afresh for each run, so a new row of a table is tested at once.
set(oracle ${CMAKE_CURRENT_BINARY_DIR}/oracle)
add_test(NAME oracle COMMAND ${Python3_EXECUTABLE} ${CMAKE_CURRENT_SOURCE_DIR}/oracle/generate.py ${oracle})
set_tests_properties(oracle PROPERTIES FIXTURES_SETUP oracle)

function(add_suite name)
  add_test(NAME ${name} COMMAND ${ARGN})
  set_tests_properties(${name} PROPERTIES SKIP_RETURN_CODE 77 TIMEOUT 1200 ENVIRONMENT
    "HEADRACE_ORACLE=${oracle};HEADRACE_CACHE=${CMAKE_CURRENT_BINARY_DIR}/kernels;HEADRACE=$<TARGET_FILE:headrace_command>")
endfunction()

add_suite(units headrace-tests --test-suite-exclude=numpy,nvrtc,gpu,opencl*)
add_suite(numpy headrace-tests --test-suite=numpy)
add_suite(gpu headrace-tests --needs-gpu --test-suite=gpu)
set_tests_properties(numpy gpu PROPERTIES FIXTURES_REQUIRED oracle)
if(headrace_has_cuda)
  add_suite(nvrtc headrace-tests --test-suite=nvrtc)
  set_tests_properties(nvrtc PROPERTIES FIXTURES_REQUIRED oracle COST 90)
endif()
if(headrace_has_opencl AND NOT HEADRACE_SANITIZE)
  foreach(suite opencl opencl-oracle opencl-small opencl-single)
    add_suite(${suite} headrace-tests --needs-opencl --test-suite=${suite})
    set_tests_properties(${suite} PROPERTIES FIXTURES_REQUIRED oracle COST 80 TIMEOUT 0)
  endforeach()
  # Oclgrind only prints what it finds.
  find_library(HEADRACE_OCLGRIND oclgrind-rt-icd PATH_SUFFIXES oclgrind)
  if(HEADRACE_OCLGRIND)
    add_suite(oclgrind ${CMAKE_COMMAND} -E env OCL_ICD_VENDORS=${HEADRACE_OCLGRIND} OCLGRIND_DATA_RACES=1
              OCLGRIND_CHECK_API=1 $<TARGET_FILE:headrace-tests> --test-suite=opencl-kernels)
    set_tests_properties(oclgrind PROPERTIES FAIL_REGULAR_EXPRESSION "Kernel:|OCLGRIND|Oclgrind")
  endif()
endif()
add_suite(command ${Python3_EXECUTABLE} -m pytest -q ${CMAKE_CURRENT_SOURCE_DIR}/command)
set_tests_properties(command PROPERTIES COST 100)  # The longest start first.
if(NOT HEADRACE_SANITIZE)
  add_suite(package ${Python3_EXECUTABLE} -m pytest -q ${CMAKE_CURRENT_SOURCE_DIR}/package)
  set_tests_properties(package PROPERTIES COST 50)
endif()
if(HEADRACE_PYTHON)
  add_suite(python ${CMAKE_COMMAND} -E env PYTHONPATH=${PROJECT_BINARY_DIR}/python
            ${Python3_EXECUTABLE} -m pytest -q ${CMAKE_CURRENT_SOURCE_DIR}/python)
endif()
add_suite(docs ${CMAKE_COMMAND} -E compare_files ${PROJECT_BINARY_DIR}/functions.md ${PROJECT_SOURCE_DIR}/docs/functions.md)
