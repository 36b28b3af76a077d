file(GLOB_RECURSE command_sources CONFIGURE_DEPENDS command/*.cpp)
add_executable(headrace_command ${command_sources})
target_link_libraries(headrace_command PRIVATE
  headrace::headrace CLI11::CLI11 fmt::fmt nlohmann_json::nlohmann_json Threads::Threads)
target_include_directories(headrace_command PRIVATE command)
headrace_unite(headrace_command)
target_compile_options(headrace_command PRIVATE $<$<CONFIG:Release>:-O1>)  # It only reads flags.
file(RELATIVE_PATH to_libraries ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_LIBDIR})
set_target_properties(headrace_command PROPERTIES OUTPUT_NAME headrace)
headrace_finds_libraries(headrace_command "$ORIGIN/${to_libraries}" $ORIGIN/../lib)

# The manual page and the shells' completions, which are installed from here.
if(NOT SKBUILD AND NOT CMAKE_CROSSCOMPILING)
  set(share ${PROJECT_BINARY_DIR}/share)
  file(MAKE_DIRECTORY ${share}/man/man1 ${share}/bash-completion/completions
       ${share}/zsh/site-functions ${share}/fish/vendor_completions.d)
  add_custom_command(TARGET headrace_command POST_BUILD WORKING_DIRECTORY ${share}
    COMMAND headrace_command manual > man/man1/headrace.1
    COMMAND headrace_command completion bash > bash-completion/completions/headrace
    COMMAND headrace_command completion zsh > zsh/site-functions/_headrace
    COMMAND headrace_command completion fish > fish/vendor_completions.d/headrace.fish)
  install(DIRECTORY ${share}/ TYPE DATA)
endif()

if(PROJECT_IS_TOP_LEVEL)
  add_executable(headrace-demo demo/demo.cpp)
  target_link_libraries(headrace-demo PRIVATE headrace::headrace)
  # Only so that clang-tidy and editors know how to read the examples.
  add_library(headrace_examples OBJECT EXCLUDE_FROM_ALL examples/first.cpp examples/kernels.cu)
  set_source_files_properties(examples/kernels.cu PROPERTIES LANGUAGE CXX)
  target_link_libraries(headrace_examples PRIVATE headrace::headrace)
endif()

if(HEADRACE_PYTHON)
  add_subdirectory(python)
endif()
