# What ./run needs, for a machine without root. For a GPU, add cuda-nvcc and cuda-nvrtc-dev.
name: headrace
channels:
  - conda-forge
dependencies:
  - cli11
  - cmake
  - cxx-compiler
  - doctest
  - fmt
  - h5py
  - hdf5
  - libdeflate
  - ninja
  - nlohmann_json
  - numpy
  - pkg-config
  - pytest
  - sleef
  - tbb-devel
