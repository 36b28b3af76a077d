// Your functors as nodes of the graph. See docs/kernels.md.
//
// A file that nvcc compiles instantiates them for both devices, with Thrust and CUB for the GPU.
// Any other compiler gives the CPU's form alone, which the engine's TBB workers run.
#pragma once

#include <headrace/kernels.hpp>

#ifdef __CUDACC__
#include <thrust/iterator/counting_iterator.h>
#include <thrust/iterator/transform_iterator.h>
#include <thrust/system/cuda/execution_policy.h>
#include <thrust/tabulate.h>
#include <cub/device/device_segmented_reduce.cuh>
#endif

namespace headrace {
// A program may instantiate one functor with both kinds of compiler.
#ifdef __CUDACC__
inline namespace with_cuda {
#else
inline namespace without_cuda {
#endif
namespace detail {

/// The functor of the elements with some number, which it picks from the inputs one by one.
template <class Functor, class... Inputs>
struct Applied {
  Functor functor;

  static Applied of(const Functor& functor, const std::byte* const* /*inputs*/) {
    return {functor};
  }
  template <class... Picked>
  HEADRACE_ANYWHERE auto operator()(std::int64_t /*number*/, Picked... picked) const {
    return functor(picked...);
  }
};

template <class Functor, class First, class... Rest>
struct Applied<Functor, First, Rest...> {
  const First* first;
  Applied<Functor, Rest...> rest;

  static Applied of(const Functor& functor, const std::byte* const* inputs) {
    return {reinterpret_cast<const First*>(*inputs),
            Applied<Functor, Rest...>::of(functor, inputs + 1)};
  }
  template <class... Picked>
  HEADRACE_ANYWHERE auto operator()(std::int64_t number, Picked... picked) const {
    return rest(number, picked..., first[number]);
  }
};

struct Times {
  std::int64_t factor;

  HEADRACE_ANYWHERE std::int64_t operator()(std::int64_t number) const { return number * factor; }
};

template <class Result, class Combine>
TileKernel row_reducer(Result identity, Combine combine) {
  TileKernel kernel{[=](const Tile& tile) {
    const auto values = tile.input<Result>();
    const auto result = tile.result<Result>();
    const auto length = tile.inputs[0].shape.back();
    for (std::int64_t row = 0; row < result.size; ++row) {
      // Totals that do not wait for each other, which a compiler keeps in vectors.
      constexpr std::int64_t lanes = 16;
      std::array<Result, lanes> totals;
      totals.fill(identity);
      auto i = row * length;
      for (; i + lanes <= (row + 1) * length; i += lanes) {
        for (std::int64_t lane = 0; lane < lanes; ++lane)
          totals[lane] = combine(totals[lane], values[i + lane]);
      }
      for (std::int64_t lane = 1; lane < lanes && length >= lanes; ++lane)
        totals[0] = combine(totals[0], totals[lane]);
      for (; i < (row + 1) * length; ++i) totals[0] = combine(totals[0], values[i]);
      result[row] = totals[0];
    }
  }};
#ifdef __CUDACC__
  kernel.cuda = [=](const Tile& tile) {
    const thrust::counting_iterator<std::int64_t> numbers(0);
    const auto starts =
        thrust::make_transform_iterator(numbers, Times{tile.inputs[0].shape.back()});
    const auto result = tile.result<Result>();
    auto bytes = tile.workspace.size();
    const auto status = cub::DeviceSegmentedReduce::Reduce(
        tile.workspace.data(), bytes, tile.input<Result>().data, result.data, result.size, starts,
        starts + 1, combine, identity, tile.stream);
    if (status != cudaSuccess)
      throw ResourceError(std::string("CUDA cannot run a functor: ") + cudaGetErrorString(status));
  };
#endif
  return kernel;
}

template <class... Inputs>
std::vector<Array> cast_to(const std::vector<Array>& arrays) {
  if (arrays.size() != sizeof...(Inputs))
    throw ProgramError("a functor needs one array for each of the types that are named");
  auto next = arrays.begin();
  return {(next++)->astype(dtype_of<Inputs>())...};
}

}  // namespace detail

/// `functor(a, b, ...)` for each element, as in `transform<float, float>(Hypot{}, {a, b})`. The
/// arrays are cast to the types that you name, and the result has the type that the functor
/// returns.
template <Element... Inputs, class Functor>
Array transform(Functor functor, const std::vector<Array>& arrays) {
  using Result = std::invoke_result_t<const Functor&, Inputs...>;
  using Values = detail::Applied<Functor, Inputs...>;
  ElementKernel kernel{[=](const Elements& elements) {
    const auto values = Values::of(functor, elements.inputs.data());
    auto* __restrict results = static_cast<Result*>(elements.output);
    for (std::int64_t i = 0, count = elements.count; i < count; ++i) results[i] = values(i);
  }};
#ifdef __CUDACC__
  kernel.cuda = [=](const Elements& elements) {
    auto* results = static_cast<Result*>(elements.output);
    thrust::tabulate(thrust::cuda::par_nosync.on(elements.stream), results,
                     results + elements.count, Values::of(functor, elements.inputs.data()));
  };
#endif
  return map_elements(detail::cast_to<Inputs...>(arrays), std::move(kernel), dtype_of<Result>(),
                      "transform");
}

/// The same values, combined over some axes, by default all. `combine` must not mind their order or
/// grouping, and `identity`, which has the result's type, must change no value.
template <Element... Inputs, class Functor, Element Result, class Combine>
Array transform_reduce(Functor functor, const std::vector<Array>& arrays, Result identity,
                       Combine combine, const Axes& axis = {}) {
  return reduce_tiles(headrace::transform<Inputs...>(functor, arrays).astype(dtype_of<Result>()),
                      detail::row_reducer(identity, combine), identity, axis,
                      {.name = "transform_reduce", .workspace_bytes = 1024});
}
}
}  // namespace headrace
