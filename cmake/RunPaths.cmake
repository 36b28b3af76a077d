# A target looks in these folders, and then where its dependencies were found, whether or not it is
# installed. To be able to change that at installation, CMake would add empty entries, and the
# loader takes those for the current folder: that of the user's data.
function(headrace_finds_libraries target)
  set(folders ${ARGN} ${CMAKE_LIBRARY_PATH})  # The link path leaves out what lies in the checkout.
  list(FILTER folders INCLUDE REGEX "^[/$]")
  set_target_properties(${target} PROPERTIES
    INSTALL_RPATH "${folders}" INSTALL_RPATH_USE_LINK_PATH ON BUILD_WITH_INSTALL_RPATH ON)
endfunction()
