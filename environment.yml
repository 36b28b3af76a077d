# What ./run needs, for a machine without root. For a GPU, add cuda-nvcc and cuda-nvrtc-dev.
name: headrace
channels:
  - conda-forge
dependencies:
  - blosc
  - cli11
  - cmake
  - cxx-compiler
  - doctest
  - fmt
  - h5py
  - hdf5
  - hdf5plugin
  - libdeflate
  - libhwy
  - liblzf
  - lz4-c
  - netcdf4
  - ninja
  - nlohmann_json
  - numpy
  - pkg-config
  - pytest
  - scipy
  - sleef
  - tbb-devel
  - xarray
  - zstd
