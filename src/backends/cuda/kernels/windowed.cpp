#include "backends/cuda/kernels/windowed.hpp"

#include <fmt/format.h>

#include <bit>

namespace headrace::cuda {

std::string window_prelude(std::size_t rank) {
  constexpr std::string_view shared =
#include "generated/window_kernel.inc.text"
      ;
  return fmt::format("constexpr int RANK = {};\n{}", rank, shared);
}

std::string exact_text(double value) {
  return fmt::format("bits_as<f64>({:#x}ULL)", std::bit_cast<std::uint64_t>(value));
}

Windowed::Windowed(Modules& modules, Shape input_shape)
    : context_(modules.context()), input_shape_(std::move(input_shape)) {}

void Windowed::start(CUstream stream, CUfunction function, const graph::Launch& launch,
                     const Numbers& numbers, std::int64_t threads) const {
  std::vector<std::int64_t> words{reinterpret_cast<std::intptr_t>(launch.workspace)};
  words.insert(words.end(), numbers.begin(), numbers.end());
  const auto rank = launch.extent.size();
  for (std::size_t axis = 0; axis < rank; ++axis)
    words.insert(words.end(), {launch.start[axis], launch.extent[axis],
                               input_shape_.empty() ? 0 : input_shape_[axis]});
  for (std::size_t i = 0; i < launch.arguments.size(); ++i) {
    const auto& argument = launch.arguments[i];
    words.push_back(reinterpret_cast<std::intptr_t>(argument.data) +
                    (argument.first - dot(launch.start, argument.strides)) * item_bytes_.at(i));
    words.insert(words.end(), argument.strides.begin(), argument.strides.end());
  }
  words.resize(words.size() + (item_bytes_.size() - launch.arguments.size()) * (rank + 1));
  const auto blocks = std::clamp<std::int64_t>(ceil_div(threads, block_threads_), 1,
                                               32L * context_.gpu().multiprocessors);
  void* arguments = words.data();
  context_.call("launch a kernel", &Driver::cuLaunchKernel, function, blocks, 1, 1, block_threads_,
                1, 1, shared_bytes_, stream, &arguments, nullptr);
}

}  // namespace headrace::cuda
