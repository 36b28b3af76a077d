# What every module is compiled with. Tests link the objects, to reach what the library hides.
add_library(headrace_settings INTERFACE)
target_include_directories(headrace_settings INTERFACE
  ${CMAKE_CURRENT_SOURCE_DIR} ${PROJECT_SOURCE_DIR}/include ${PROJECT_BINARY_DIR}/include)
target_link_libraries(headrace_settings INTERFACE
  fmt::fmt hdf5::hdf5_hl hdf5::hdf5 TBB::tbb PkgConfig::codecs ${HEADRACE_LZF_LIBRARY} PkgConfig::simd
  PkgConfig::formats PkgConfig::xxhash nlohmann_json::nlohmann_json tomlplusplus::tomlplusplus Threads::Threads ${CMAKE_DL_LIBS})

# A file that defines a codec is all that it takes to add one.
file(GLOB codec_files CONFIGURE_DEPENDS io/codecs/*.cpp)
set(codecs "")
foreach(file IN LISTS codec_files)
  file(STRINGS ${file} definitions REGEX "^const Codec [a-z0-9_]+")
  list(TRANSFORM definitions REPLACE "^const Codec ([a-z0-9_]+).*" "\\1")
  list(APPEND codecs ${definitions})
endforeach()
list(JOIN codecs ", " codec_names)
file(CONFIGURE OUTPUT generated/codecs.inc CONTENT "extern const Codec @codec_names@;\n")

# The folders of io/formats. The first is for files whose name and contents say nothing.
set(formats hdf5 npy zarr tiff netcdf3 mrc csv raw)
list(TRANSFORM formats APPEND "_format()")
list(JOIN formats ", " format_calls)
file(CONFIGURE OUTPUT generated/formats.inc CONTENT
  "Format @format_calls@;\ninline auto all_formats() { return std::array{@format_calls@}; }\n")
target_include_directories(headrace_settings INTERFACE ${CMAKE_CURRENT_BINARY_DIR})

# The CPU's inner loops, once for each instruction set. Only sanitized builds, which would take
# many minutes over it, leave them unoptimised.
set(loop_targets baseline)
if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64")
  list(APPEND loop_targets avx2 avx512)
  set(avx2_flags -mavx2 -mfma)
  set(avx512_flags -mavx512f -mavx512bw -mavx512dq -mavx512vl -mfma -mprefer-vector-width=512)
endif()
if(NOT HEADRACE_SANITIZE)
  set(loop_optimisation -O3)
endif()
set(loop_objects "")
foreach(target IN LISTS loop_targets)
  add_library(headrace_${target} OBJECT backends/cpu/loops/loops.cpp)
  target_link_libraries(headrace_${target} PRIVATE headrace_settings)
  list(JOIN ${target}_flags " " flags_text)
  target_compile_definitions(headrace_${target} PRIVATE HR_TARGET=${target} HR_TARGET_FLAGS="${flags_text}")
  target_compile_options(headrace_${target} PRIVATE
    ${loop_optimisation} -fno-math-errno -fno-trapping-math
    -Wno-ignored-attributes ${${target}_flags})
  list(APPEND loop_objects $<TARGET_OBJECTS:headrace_${target}>)
endforeach()

file(GLOB_RECURSE sources CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} *.cpp)
list(REMOVE_ITEM sources backends/cpu/loops/loops.cpp exec/ranks/mpi.cpp)
foreach(backend cuda opencl)
  if(headrace_has_${backend})
    list(REMOVE_ITEM sources backends/${backend}/absent.cpp)
  else()
    list(FILTER sources EXCLUDE REGEX "^backends/${backend}/")
    list(APPEND sources backends/${backend}/absent.cpp)
  endif()
endforeach()
if(headrace_has_pictures)
  list(REMOVE_ITEM sources view/no_png.cpp)
  target_link_libraries(headrace_settings INTERFACE PNG::PNG Freetype::Freetype)
else()
  list(FILTER sources EXCLUDE REGEX "^view/png/")
endif()
# The modules that only build graphs are apart. They take little of a run and much of a build, so
# sanitized builds leave them unoptimised.
set(front_sources ${sources})
list(FILTER front_sources INCLUDE REGEX "^(api|bench|engine|functions|graph|jobs|parse|view)/")
list(FILTER front_sources EXCLUDE REGEX "^functions/(climate|imaging|ndimage/wide)/.*_kernels?\\.cpp|/small\\.cpp")
list(REMOVE_ITEM sources ${front_sources})
add_library(headrace_front OBJECT ${front_sources})
add_library(headrace_objects OBJECT ${sources})
foreach(target headrace_front headrace_objects)
  target_link_libraries(${target} PUBLIC headrace_settings)
  headrace_unite_modules(${target})
endforeach()
set(objects $<TARGET_OBJECTS:headrace_front> $<TARGET_OBJECTS:headrace_objects> ${loop_objects})

target_compile_definitions(headrace_front PRIVATE HEADRACE_VERSION="${PROJECT_VERSION}" HEADRACE_FONT="${HEADRACE_FONT}")
target_compile_options(headrace_front PRIVATE $<$<CONFIG:Release>:-O2>)
target_compile_options(headrace_objects PRIVATE -Wno-unknown-pragmas -fno-math-errno)
target_include_directories(headrace_objects SYSTEM PRIVATE ${HEADRACE_LZF_INCLUDE} ${HEADRACE_CURL_INCLUDE})
if(HEADRACE_SANITIZE)
  target_compile_options(headrace_objects PRIVATE -O1)
endif()
if(HEADRACE_SANITIZE MATCHES thread)
  target_compile_definitions(headrace_objects PRIVATE HR_TSAN)
endif()

# The compilers that run while a program does get these files as string literals.
file(GLOB_RECURSE embedded RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} CONFIGURE_DEPENDS *.inc)
foreach(file IN LISTS embedded)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${file})
  file(READ ${file} text)
  cmake_path(GET file FILENAME name)
  file(CONFIGURE OUTPUT generated/${name}.text CONTENT "R\"text(@text@)text\"\n" @ONLY)
endforeach()

if(headrace_has_cuda)
  target_include_directories(headrace_objects SYSTEM PRIVATE ${CUDAToolkit_INCLUDE_DIRS})
  target_compile_definitions(headrace_objects PRIVATE HEADRACE_CUDA_LIBRARIES="${CUDAToolkit_LIBRARY_DIR}")

  # The runtime is linked statically, and touches no driver until it is called.
  add_library(headrace_cub STATIC backends/cuda/kernels/cub_sort.cu backends/cuda/kernels/thrust_scan.cu)
  target_include_directories(headrace_cub PRIVATE ${CMAKE_CURRENT_SOURCE_DIR})
  set_target_properties(headrace_cub PROPERTIES CUDA_STANDARD 17 EXPORT_COMPILE_COMMANDS OFF)
  target_link_libraries(headrace_settings INTERFACE headrace_cub CUDA::cudart_static)
endif()

if(headrace_has_opencl)
  target_include_directories(headrace_settings SYSTEM INTERFACE ${HEADRACE_OPENCL_INCLUDE} ${HEADRACE_CLBLAST_INCLUDE})
  # VkFFT only writes source text, and would take minutes to optimise.
  set_source_files_properties(backends/opencl/kernels/vkfft.cpp PROPERTIES
    SKIP_UNITY_BUILD_INCLUSION ON COMPILE_OPTIONS "-O0;-U_FORTIFY_SOURCE;-fno-sanitize=all")
endif()

add_library(headrace_internals INTERFACE)
target_link_libraries(headrace_internals INTERFACE headrace_settings ${objects})
add_dependencies(headrace_internals headrace_front headrace_objects)

add_library(headrace SHARED ${objects})
add_library(headrace::headrace ALIAS headrace)
target_link_libraries(headrace PRIVATE headrace_settings)
target_include_directories(headrace PUBLIC
  $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include> $<BUILD_INTERFACE:${PROJECT_BINARY_DIR}/include>
  $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
target_compile_features(headrace PUBLIC cxx_std_20)
target_link_options(headrace PRIVATE LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
headrace_finds_libraries(headrace $ORIGIN $ORIGIN/headrace)
# Source keeps working with later releases, but must be compiled again. A wheel cannot hold links.
if(NOT SKBUILD)
  set_target_properties(headrace PROPERTIES
    VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR})
endif()

# The library looks for it in its own folder.
if(MPI_C_FOUND)
  add_library(headrace_mpi MODULE exec/ranks/mpi.cpp)
  target_include_directories(headrace_mpi PRIVATE ${CMAKE_CURRENT_SOURCE_DIR} ${PROJECT_SOURCE_DIR}/include)
  target_compile_definitions(headrace_mpi PRIVATE OMPI_SKIP_MPICXX MPICH_SKIP_MPICXX)
  target_link_libraries(headrace_mpi PRIVATE MPI::MPI_C)
  set_target_properties(headrace_mpi PROPERTIES OUTPUT_NAME headrace-mpi)
  headrace_finds_libraries(headrace_mpi)
  add_dependencies(headrace headrace_mpi)
endif()
