# What `cmake --install` and CPack deliver, and what find_package then reads.
include(CMakePackageConfigHelpers)

install(TARGETS headrace EXPORT headrace RUNTIME_DEPENDENCY_SET needed)
# The HDF5 that `run` fetched lies in the checkout, which an installed copy must outlast.
cmake_path(IS_PREFIX PROJECT_SOURCE_DIR "${HDF5_ROOT}" hdf5_is_fetched)
if(hdf5_is_fetched AND NOT SKBUILD)
  install(RUNTIME_DEPENDENCY_SET needed POST_INCLUDE_REGEXES "/build/hdf5-2/" POST_EXCLUDE_REGEXES "."
          LIBRARY DESTINATION ${CMAKE_INSTALL_LIBDIR}/headrace)
endif()
install(TARGETS headrace_command)
install(FILES ${PROJECT_SOURCE_DIR}/src/view/FONT-LICENSE DESTINATION ${CMAKE_INSTALL_DOCDIR}/src/view)
if(TARGET headrace_mpi)
  install(TARGETS headrace_mpi LIBRARY DESTINATION ${CMAKE_INSTALL_LIBDIR} COMPONENT mpi)
endif()
install(DIRECTORY ${PROJECT_SOURCE_DIR}/include/ ${PROJECT_BINARY_DIR}/include/ TYPE INCLUDE)

# The library links everything that it uses privately, so its target is all the configuration.
set(package_folder ${CMAKE_INSTALL_LIBDIR}/cmake/headrace)
install(EXPORT headrace NAMESPACE headrace:: FILE headraceConfig.cmake DESTINATION ${package_folder})
write_basic_package_version_file(headraceConfigVersion.cmake COMPATIBILITY AnyNewerVersion)
install(FILES ${PROJECT_BINARY_DIR}/headraceConfigVersion.cmake DESTINATION ${package_folder})

if(PROJECT_IS_TOP_LEVEL AND NOT SKBUILD)
  install(DIRECTORY ${PROJECT_SOURCE_DIR}/docs ${PROJECT_SOURCE_DIR}/data TYPE DOC)
  install(DIRECTORY ${PROJECT_SOURCE_DIR}/apps/examples ${PROJECT_SOURCE_DIR}/apps/cookbook
          DESTINATION ${CMAKE_INSTALL_DOCDIR}/apps PATTERN __pycache__ EXCLUDE)
  set(CPACK_GENERATOR DEB)
  set(CPACK_PACKAGE_CONTACT "The Headrace project")
  set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "NumPy-style programs over HDF5 datasets of any size")
  set(CPACK_PACKAGE_DESCRIPTION "The headrace command, and the C++ library with its headers.")
  set(CPACK_STRIP_FILES ON)
  # Without the part for MPI, which must be built against a cluster's own.
  set(CPACK_INSTALL_CMAKE_PROJECTS ${PROJECT_BINARY_DIR} headrace Unspecified /)
  set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
  set(CPACK_DEBIAN_PACKAGE_SECTION science)
  set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
  set(CPACK_DEBIAN_PACKAGE_RECOMMENDS "libopenblas0-pthread, libfftw3-double3, libfftw3-single3")
  set(CPACK_DEBIAN_PACKAGE_SUGGESTS "ocl-icd-libopencl1, opencl-icd, libclblast1")
  include(CPack)
endif()
