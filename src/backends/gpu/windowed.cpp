#include "backends/gpu/windowed.hpp"

#include <algorithm>

namespace headrace::gpu {
namespace {

/// Blocks beyond those that are resident even out the work of the last ones.
constexpr std::int64_t most_waves = 4;

WindowEntry::Layout layout_of(const fn::FourierKernel& kernel) {
  return {{width(kernel.input), width(kernel.result)}};
}

WindowEntry::Layout layout_of(const fn::SortKernel& kernel) {
  return {{width(kernel.keys), width(kernel.keys)}};
}

}  // namespace

WindowEntry::WindowEntry(Compiler& compiler, const codegen::Source& source, const std::string& name,
                         Layout layout)
    : layout_(std::move(layout)),
      is_serial_(compiler.variant().is_serial),
      entry_(compiler.entry(source, name)),
      full_(entry_->occupancy(
          compiler.block_threads() > 0 ? compiler.block_threads() : layout_.threads, 0)) {}

void WindowEntry::start(exec::Stream& stream, const graph::Launch& launch,
                        const Arguments& arguments, std::int64_t threads) const {
  Call call{.addresses = std::vector<Address>(layout_.item_bytes.size()),
            .words = {arguments.numbers.begin(), arguments.numbers.end()},
            .threads = full_.threads,
            .blocks = std::max<std::int64_t>(1, ceil_div(threads, full_.threads)),
            .shared_bytes = arguments.shared_bytes};
  if (!is_serial_) call.blocks = std::min(call.blocks, most_waves * full_.blocks);
  auto& words = call.words;
  const auto rank = launch.extent.size();
  for (std::size_t axis = 0; axis < rank; ++axis)
    words.insert(words.end(), {launch.start[axis], launch.extent[axis],
                               layout_.input_shape.empty() ? 0 : layout_.input_shape[axis]});
  for (std::size_t i = 0; i < launch.arguments.size(); ++i) {
    const auto& argument = launch.arguments[i];
    call.addresses.at(i) = {argument.data, (argument.first - dot(launch.start, argument.strides)) *
                                               layout_.item_bytes.at(i)};
    words.insert(words.end(), argument.strides.begin(), argument.strides.end());
  }
  words.resize(words.size() + (call.addresses.size() - launch.arguments.size()) * rank);
  for (const auto* part : arguments.workspace) call.addresses.push_back({part});
  entry_->launch(stream, call);
}

LineMover::LineMover(const fn::FourierKernel& kernel, bool is_widened, Compiler& compiler)
    : result_length_(kernel.result_length),
      packed_lengths_{is_widened ? kernel.length() : kernel.input_length,
                      is_widened ? kernel.length() : kernel.result_length},
      gather_(compiler, codegen::source_of(kernel, is_widened), "gather", layout_of(kernel)),
      scatter_(compiler, codegen::source_of(kernel, is_widened), "scatter", layout_of(kernel)) {}

void LineMover::run(exec::Stream& stream, const graph::Launch& launch, std::int64_t batch,
                    const std::byte* inputs, const std::byte* results,
                    const std::function<void()>& transform) const {
  const auto lines = element_count(launch.extent) / result_length_;
  for (std::int64_t first = 0; first < lines; first += batch) {
    const auto count = std::min(batch, lines - first);
    const auto move = [&](const WindowEntry& entry, std::int64_t length, const std::byte* packed) {
      entry.start(stream, launch, {{count, first, length}, {packed}}, count * length);
    };
    move(gather_, packed_lengths_[0], inputs);
    transform();
    move(scatter_, packed_lengths_[1], results);
  }
}

RunMover::RunMover(const fn::SortKernel& kernel, const codegen::Source& source, Compiler& compiler)
    : run_length_(kernel.run_length),
      gather_(compiler, source, "gather", layout_of(kernel)),
      scatter_(compiler, source, "scatter", layout_of(kernel)) {}

void RunMover::run(exec::Stream& stream, const graph::Launch& launch, std::int64_t batch,
                   const std::byte* keys,
                   const std::function<const std::byte*(std::int64_t)>& sort) const {
  const auto length = launch.extent.back();
  const auto all = element_count(launch.extent) / length * ceil_div(length, run_length_);
  for (std::int64_t first = 0; first < all; first += batch) {
    const auto count = std::min(batch, all - first);
    const auto move = [&](const WindowEntry& entry, const std::byte* packed) {
      entry.start(stream, launch, {{count, first, run_length_}, {packed}}, count * run_length_);
    };
    move(gather_, keys);
    move(scatter_, sort(count));
  }
}

}  // namespace headrace::gpu
