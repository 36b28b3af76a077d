# HEADRACE_SANITIZE is a list for -fsanitize. With "fuzzer-no-link" in it, the fuzzers are built.
if(HEADRACE_SANITIZE)
  add_compile_options(-fsanitize=${HEADRACE_SANITIZE} -fno-sanitize-recover=all -g1)
  add_compile_definitions(_GLIBCXX_ASSERTIONS)
  add_link_options(-fsanitize=${HEADRACE_SANITIZE})
endif()

# Sanitized builds spend most of their time on these. Others go without, because clang-tidy reads
# their commands, and cannot read GCC's precompiled headers.
function(headrace_precompile target)
  if(HEADRACE_SANITIZE)
    target_precompile_headers(${target} PRIVATE
      <algorithm> <complex> <filesystem> <fmt/format.h> <functional> <map> <memory> <optional>
      <span> <stop_token> <variant> <vector> ${ARGN})
  endif()
endfunction()
