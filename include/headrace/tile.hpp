// What your own code is given of each tile, and the options of kernels.hpp. See docs/kernels.md.
#pragma once

#include <functional>
#include <headrace/error.hpp>
#include <headrace/options.hpp>
#include <span>

#ifdef __CUDACC__
#define HEADRACE_ANYWHERE __host__ __device__
#else
#define HEADRACE_ANYWHERE
#endif

struct CUstream_st;

#pragma GCC visibility push(default)
namespace headrace {

/// A box of an array, packed in C order. Pass it to a `__global__` function by value.
template <class T>
struct TileView {
  static constexpr int most_axes = 32;

  T* data = nullptr;
  std::int64_t size = 1;
  int ndim = 0;
  // NOLINTBEGIN(modernize-avoid-c-arrays): device code cannot index a std::array.
  std::int64_t start[most_axes]{};  ///< Of its first element in the array.
  std::int64_t shape[most_axes]{};
  // NOLINTEND(modernize-avoid-c-arrays)

  HEADRACE_ANYWHERE T& operator[](std::int64_t number) const { return data[number]; }

  /// By its index in the whole array, so the same index serves for the inputs and the result.
  template <class... Indices>
  HEADRACE_ANYWHERE T& operator()(Indices... indices) const {
    std::int64_t number = 0;
    int axis = 0;
    ((number = number * shape[axis] + indices - start[axis], ++axis), ...);
    return data[number];
  }

  /// That index along one axis, of the element with this number.
  HEADRACE_ANYWHERE std::int64_t index(std::int64_t number, int axis) const {
    for (int later = axis + 1; later < ndim; ++later) number /= shape[later];
    return start[axis] + number % shape[axis];
  }
};

/// The same, of any dtype.
struct TileBuffer {
  void* data = nullptr;
  DType dtype = DType::float64;
  Shape start{};
  Shape shape{};

  /// Throws ProgramError unless T is its type.
  template <class T>
  TileView<T> as() const {
    if (constexpr auto asked = dtype_of<std::remove_const_t<T>>(); asked != dtype) {
      throw ProgramError("a tile of " + std::string(to_string(dtype)) + " cannot be viewed as " +
                         std::string(to_string(asked)));
    }
    TileView<T> view{static_cast<T*>(data)};
    for (; view.ndim < static_cast<int>(shape.size()); ++view.ndim) {
      view.start[view.ndim] = start[view.ndim];
      view.size *= view.shape[view.ndim] = shape[view.ndim];
    }
    return view;
  }
};

/// All its memory is that of the device that runs it, and is yours only during the call and for
/// what the call queues on the stream.
struct Tile {
  std::vector<TileBuffer> inputs{};  ///< With their halo. They must not be changed.
  TileBuffer output{};               ///< Every element must be written.
  Shape halo{};                      ///< What was asked for along each axis.
  std::span<std::byte> workspace{};

  // These are for a GPU, whose context is current.
  CUstream_st* stream = nullptr;  ///< A `cudaStream_t`.
  unsigned blocks = 0;  ///< By default enough for a thread for each element of the output.
  unsigned threads = 0;
  std::vector<TileBuffer> later_outputs{};  ///< If there are several results, those after `output`.

  template <Element T>
  TileView<const T> input(std::size_t number = 0) const {
    return inputs.at(number).as<const T>();
  }
  template <Element T>
  TileView<T> result(std::size_t number = 0) const {
    return (number == 0 ? output : later_outputs.at(number - 1)).template as<T>();
  }
};

/// Your code for either device, or for both. `cpu` is called by several threads at once.
struct TileKernel {
  std::function<void(const Tile&)> cpu{};
  std::function<void(const Tile&)> cuda{};

  bool has_code() const { return cpu || cuda; }
};

/// For elementwise code: so many adjacent elements of each input, and room for their results.
struct Elements {
  std::span<const std::byte* const> inputs{};
  void* output = nullptr;
  std::int64_t count = 0;
  CUstream_st* stream = nullptr;  ///< On a GPU, whose context is current.
};

/// Several threads call it at once, on either device.
struct ElementKernel {
  std::function<void(const Elements&)> cpu{};
  std::function<void(const Elements&)> cuda{};

  bool has_code() const { return cpu || cuda; }
};

struct TileOptions {
  std::string name = "map_tiles";  ///< For `explain` and errors.
  std::optional<DType> dtype{};    ///< Of the result. By default that of the first input.
  /// How many more elements the inputs have on both sides, for each axis or for all.
  Shape halo{0};
  /// What fills the halo beyond the array's edges. Without it, the halo ends there.
  std::optional<Boundary> boundary{};
  double cval = 0;
  Shape whole{};    ///< The axes that no tile cuts.
  Shape lengths{};  ///< The result's along each of those, if they differ from the inputs'.
  /// Of the workspace: a fixed part, and one for each element of an input tile.
  std::int64_t workspace_bytes = 0;
  std::int64_t workspace_bytes_per_element = 0;
  unsigned blocks = 0;
  unsigned threads = 0;
  /// Axes that the result lacks. No tile cuts them, and a tile's result has the length 1 along
  /// them.
  Shape drop{};
};

struct FunctionOptions {
  std::string name = "function";
  std::optional<DType> dtype{};  ///< T, which every argument is cast to. By default NumPy's choice.
  std::optional<DType> result{};  ///< By default T.
  std::string preamble{};         ///< Helper functions and constants, which may use T.
};

}  // namespace headrace
#pragma GCC visibility pop
