# The Python package is put together in python/headrace of the build, from where it can be imported.
find_package(Python 3.10 REQUIRED COMPONENTS Interpreter Development.Module)
execute_process(COMMAND ${Python_EXECUTABLE} -m nanobind --cmake_dir
  OUTPUT_VARIABLE nanobind_ROOT OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
find_package(nanobind CONFIG REQUIRED)

set(package ${PROJECT_BINARY_DIR}/python/headrace)
nanobind_add_module(_core NB_SUPPRESS_WARNINGS NB_DOMAIN headrace arrays.cpp core.cpp files.cpp jobs.cpp kernels.cpp runs.cpp view.cpp)
target_link_libraries(_core PRIVATE headrace::headrace)
headrace_unite(_core)
set_target_properties(_core PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${package} INSTALL_RPATH $ORIGIN/lib)
get_target_property(support _core LINK_LIBRARIES)
list(FILTER support INCLUDE REGEX "^nanobind")
set_target_properties(${support} PROPERTIES EXPORT_COMPILE_COMMANDS OFF)

file(GLOB_RECURSE modules CONFIGURE_DEPENDS headrace/*.py headrace/*.pyi)
add_custom_command(OUTPUT ${package}/_functions.py
  COMMAND ${CMAKE_COMMAND} -E copy_directory ${CMAKE_CURRENT_SOURCE_DIR}/headrace ${package}
  COMMAND ${Python_EXECUTABLE} ${CMAKE_CURRENT_SOURCE_DIR}/generate.py ${package}
  DEPENDS _core generate.py ${modules})
add_custom_target(headrace_python ALL DEPENDS ${package}/_functions.py)

# xarray finds a back end by the entry points of a distribution, so the build has one of its own.
configure_file(headrace_xarray.py ${package}_xarray.py COPYONLY)
set(distribution ${package}-${PROJECT_VERSION}.dist-info)
file(CONFIGURE OUTPUT ${distribution}/METADATA
  CONTENT "Metadata-Version: 2.1\nName: headrace\nVersion: ${PROJECT_VERSION}\n")
file(CONFIGURE OUTPUT ${distribution}/entry_points.txt CONTENT "[xarray.backends]
headrace = headrace_xarray:Backend
[xarray.chunkmanagers]
headrace = headrace_xarray:ChunkManager\n")

if(SKBUILD)
  set(in_wheel COMPONENT python)
  install(FILES headrace_xarray.py DESTINATION . ${in_wheel})
  install(DIRECTORY ${package} DESTINATION . ${in_wheel} PATTERN *.so EXCLUDE PATTERN __pycache__ EXCLUDE)
  install(TARGETS _core DESTINATION headrace ${in_wheel})
  install(TARGETS headrace DESTINATION headrace/lib ${in_wheel})
  install(TARGETS headrace_command DESTINATION headrace/bin ${in_wheel})
  install(FILES ../../src/view/FONT-LICENSE DESTINATION headrace/lib ${in_wheel})
  # It is loaded by name, so auditwheel would not know to bring it.
  if(HEADRACE_WHEEL_OPENBLAS)
    file(REAL_PATH ${HEADRACE_WHEEL_OPENBLAS} openblas)
    install(PROGRAMS ${openblas} DESTINATION headrace/lib RENAME libopenblas.so.0 ${in_wheel})
  endif()
endif()
