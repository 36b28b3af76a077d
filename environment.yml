# What ./run needs, for a machine without root. For CUDA, add cuda-nvcc, cuda-nvrtc-dev,
# libcublas-dev, libcusolver-dev and libcufft-dev. For OpenCL, add clblast, opencl-headers and
# ocl-icd-system. For --mpi, add openmpi.
name: headrace
channels:
  - conda-forge
dependencies:
  - blosc
  - c-blosc2
  - cli11
  - cmake
  - cxx-compiler
  - doctest
  - fftw
  - fmt
  - font-ttf-dejavu-sans-mono  # Which holds DejaVu Sans.
  - freetype
  - h5py
  - hdf5
  - hdf5plugin
  - imagecodecs
  - isa-l
  - libdeflate
  - libhwy
  - liblzf
  - libopenblas
  - libpng
  - libtiff
  - libcurl
  - seaweedfs
  - s3fs
  - libzip
  - lz4-c
  - mrcfile
  - nanobind
  - netcdf4
  - ninja
  - nlohmann_json
  - numpy
  - pillow
  - pkg-config
  - pugixml
  - pytest
  - scikit-image
  - scipy
  - sleef
  - tbb-devel
  - tensorstore
  - tifffile
  - tomlplusplus
  - tqdm
  - xarray
  - xxhash
  - zarr
  - zfp
  - zlib
  - zstd
