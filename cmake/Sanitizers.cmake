# HEADRACE_SANITIZE is a list for -fsanitize. The check of virtual tables is left out: it reads memory
# through a pipe, and so misreports every object in the tests that use up all descriptors.
if(HEADRACE_SANITIZE)
  add_compile_options(-fsanitize=${HEADRACE_SANITIZE} -fno-sanitize=vptr -fno-sanitize-recover=all -g1)
  add_compile_definitions(_GLIBCXX_ASSERTIONS)
  add_link_options(-fsanitize=${HEADRACE_SANITIZE})
endif()
