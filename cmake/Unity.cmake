# Compiles each module of a target as one unit. The compiler and clang-tidy spend most of their time
# on the libraries' headers, and then go through those once for a module, not once for a file.
function(headrace_unite_modules target)
  set_target_properties(${target} PROPERTIES UNITY_BUILD ${HEADRACE_UNITY} UNITY_BUILD_MODE GROUP)
  get_target_property(sources ${target} SOURCES)
  foreach(source IN LISTS sources)
    string(REGEX MATCH "^(backends/[^/.]+/|io/remote|io/formats/hdf5|io/formats|functions/imaging|[^/]+)" module ${source})
    string(MAKE_C_IDENTIFIER ${module} module)
    set_source_files_properties(${source} PROPERTIES UNITY_GROUP ${module})
  endforeach()
endfunction()

# The same, with one unit for all of a target.
function(headrace_unite target)
  set_target_properties(${target} PROPERTIES UNITY_BUILD ${HEADRACE_UNITY} UNITY_BUILD_BATCH_SIZE 0)
endfunction()
