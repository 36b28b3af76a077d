# HEADRACE_SANITIZE is a list for -fsanitize.
if(HEADRACE_SANITIZE)
  add_compile_options(-fsanitize=${HEADRACE_SANITIZE} -fno-sanitize-recover=all -g1)
  # These three add a quarter to the build's time, and find little that ASan does not.
  add_compile_options(-fno-sanitize=vptr,function,object-size)
  add_compile_definitions(_GLIBCXX_ASSERTIONS)
  add_link_options(-fsanitize=${HEADRACE_SANITIZE})
endif()
