// Memory as an input. One with strides becomes a view of a packed array, of which only the elements
// between its own first and last are ever read.
#include <headrace/array.hpp>
#include <numeric>

#include "backends/registry.hpp"
#include "core/errors.hpp"
#include "engine/access.hpp"
#include "graph/build/views.hpp"
#include "io/arrays/memory.hpp"

namespace headrace {
namespace {

graph::NodePtr packed_input(const Loan& loan, std::span<const std::byte> memory, Shape shape) {
  if (reinterpret_cast<std::uintptr_t>(memory.data()) % item_bytes(real_dtype(loan.dtype)) != 0)
    fail<ProgramError>("the memory is not aligned for {}", to_string(loan.dtype));
  if (loan.on_gpu && !memory.empty())
    return graph::input(backends::gpus().front()->lent(memory, loan.dtype, shape, loan.owner));
  return graph::input(
      std::make_shared<io::MemorySource>(memory, loan.dtype, std::move(shape), loan.owner));
}

graph::NodePtr strided_input(const Loan& loan) {
  const auto& shape = loan.shape;
  const auto& strides = loan.strides;
  std::vector<std::size_t> axes;
  std::int64_t first = 0;
  std::int64_t span = 1;
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    if (shape[axis] == 1 || strides[axis] == 0) continue;
    axes.push_back(axis);
    first += std::min<std::int64_t>(strides[axis], 0) * (shape[axis] - 1);
    span += std::abs(strides[axis]) * (shape[axis] - 1);
  }
  std::ranges::stable_sort(axes, std::greater<>(),
                           [&](auto axis) { return std::abs(strides[axis]); });
  Shape packed;
  Selection selection;
  std::int64_t outer = 0;
  for (const auto axis : axes) {
    const auto pitch = axis == axes.back() ? 1 : std::gcd(outer, strides[axis]);
    const auto step = strides[axis] / pitch;
    const auto last = std::abs(step) * (shape[axis] - 1);
    packed.push_back(outer == 0 ? last + 1 : outer / pitch);
    if (last >= packed.back()) {
      fail<ProgramError>("the strides {} are not those of a slice of a packed array; copy it first",
                         to_string(strides));
    }
    selection.push_back({step < 0 ? last : 0, step, axis});
    outer = pitch;
  }
  const auto item = width(loan.dtype);
  const std::span memory(static_cast<const std::byte*>(loan.data) + first * item, span * item);
  return graph::select(packed_input(loan, memory, packed), selection, shape, {});
}

}  // namespace

Array borrow(const Loan& loan) {
  graph::check_shape(loan.shape);
  if (!loan.strides.empty() && loan.strides.size() != loan.shape.size())
    fail<ProgramError>("the strides {} do not go with the shape {}", to_string(loan.strides),
                       to_string(loan.shape));
  const auto bytes = byte_count(loan.shape, loan.dtype);
  if (bytes > 0 && loan.data == nullptr) throw ProgramError("the memory's address is null");
  if (bytes > 0 && !loan.strides.empty() && loan.strides != pitches(loan.shape))
    return wrap(strided_input(loan));
  return wrap(
      packed_input(loan, std::span(static_cast<const std::byte*>(loan.data), bytes), loan.shape));
}

Array borrow(std::span<const std::byte> bytes, DType dtype, Shape shape) {
  graph::check_shape(shape);
  if (std::ssize(bytes) != byte_count(shape, dtype)) {
    fail<ProgramError>("{} bytes are not an array of {} {}", bytes.size(), to_string(dtype),
                       to_string(shape));
  }
  return borrow({bytes.data(), dtype, std::move(shape)});
}

std::shared_ptr<void> allocate_on_gpu(std::size_t bytes, int ordinal) {
  return backends::gpus().front()->allocate(
      ordinal, std::max<std::int64_t>(1, static_cast<std::int64_t>(bytes)));
}

}  // namespace headrace
