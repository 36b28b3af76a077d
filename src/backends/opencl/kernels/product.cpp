// CLBlast copies the matrices of a large product, padded. So a product is cut into blocks whose
// copies fit the workspace.
#include <algorithm>
#include <bit>
#include <cmath>

#include "backends/matrices.hpp"
#include "backends/opencl/kernels/clblast.hpp"
#include "backends/opencl/kernels/libraries.hpp"
#include "backends/opencl/runtime/stream.hpp"
#include "core/errors.hpp"

namespace headrace::opencl {
namespace {

/// A block this wide fills any GPU, and leaves much of a symmetric result to be mirrored.
constexpr std::int64_t widest_block = 2048;
/// No device launches fewer groups than this along an axis.
constexpr std::int64_t most_in_batch = 65535;

class Multiplier final : public gpu::Executable {
 public:
  Multiplier(fn::ProductKernel kernel, const Programs& programs)
      : kernel_(std::move(kernel)), memory_(programs.memory()) {}

  std::string describe(const Shape& /*tile*/) const override {
    return fmt::format("CLBlast on blocks of up to {} rows and columns{}", usual_side(),
                       kernel_.product.symmetric ? " of one triangle, which is mirrored" : "");
  }

  void launch(exec::Stream& stream, const graph::Launch& launch) const override {
    const backends::Multiplicand left(kernel_, launch, 0);
    const backends::Multiplicand right(kernel_, launch, 1);
    const auto& result = launch.arguments[2];
    const backends::BatchAxis batch(launch);
    const auto* copies = memory_.aligned(launch.workspace);
    const Room room{{memory_, Stream::queue_of(stream), kernel_.dtype},
                    copies,
                    workspace_bytes(kernel_) - (copies - launch.workspace)};
    const bool is_last = launch.depth.start + launch.depth.extent == kernel_.depth;
    graph::for_each_index(launch.extent, batch.whole, [&](const Shape& index) {
      multiply_in_blocks(
          room,
          {{left.at(index), left.pitch, batch.step(left.argument), left.form},
           {right.at(index), right.pitch, batch.step(right.argument), right.form},
           {result.at(index, item_), backends::row_pitch(result), batch.step(result)},
           launch.extent.end()[-2],
           launch.extent.back(),
           launch.depth.extent,
           batch.count,
           launch.depth.start > 0},
          is_last);
    });
  }

 private:
  struct Room {
    Clblast library;
    const std::byte* copies;
    std::int64_t bytes;
  };

  std::int64_t usual_side() const {
    const auto fitting = std::sqrt(workspace_bytes(kernel_) / 4 / item_);
    return std::min<std::int64_t>(widest_block,
                                  std::bit_floor(static_cast<std::uint64_t>(fitting)));
  }

  /// The part of a matrix from a row and a column on, as its form shows it.
  Matrices from(Matrices matrices, std::int64_t row, std::int64_t column,
                std::int64_t number = 0) const {
    if (matrices.form != fn::Product::Form::plain) std::swap(row, column);
    matrices.first += (number * matrices.step + row * matrices.pitch + column) * item_;
    return matrices;
  }

  void multiply_in_blocks(const Room& room, const Multiplication& all, bool is_last) const {
    const auto pitch = std::max({all.left.pitch, all.right.pitch, all.result.pitch});
    if (pitch > Matrices::most_elements / 2)
      fail<ResourceError>("a row is too long for CLBlast; lower --device-memory");
    const auto side = std::min(usual_side(), Matrices::most_elements / 2 / pitch);
    const bool mirrors = kernel_.product.symmetric;
    for (std::int64_t row = 0; row < all.rows; row += side) {
      for (std::int64_t column = 0; column < (mirrors ? row + 1 : all.columns); column += side) {
        auto block = all;
        block.result = from(all.result, row, column);
        block.rows = std::min(side, all.rows - row);
        block.columns = std::min(side, all.columns - column);
        for (std::int64_t at = 0; at < all.depth; at += side) {
          block.left = from(all.left, row, at);
          block.right = from(all.right, at, column);
          block.depth = std::min(side, all.depth - at);
          block.adds = all.adds || at > 0;
          multiply(room, block);
        }
        if (mirrors && is_last && column < row) mirror(room, block, from(all.result, column, row));
      }
    }
  }

  /// A small block is padded to far more than its size, and is then halved until it is not copied.
  void multiply(const Room& room, const Multiplication& block) const {
    const auto bytes = room.library.copy_bytes(block);
    if (bytes > room.bytes) return multiply_halves(room, block);
    const auto step = std::max({block.left.step, block.right.step, block.result.step});
    const auto at_once =
        bytes > 0
            ? 1
            : std::clamp<std::int64_t>(Matrices::most_elements / 2 / (step + 1), 1, most_in_batch);
    for (std::int64_t first = 0; first < block.count; first += at_once) {
      auto some = block;
      for (auto* each : {&some.left, &some.right, &some.result}) *each = from(*each, 0, 0, first);
      some.count = std::min(at_once, block.count - first);
      room.library.multiply(some, room.copies, bytes);
    }
  }

  void multiply_halves(const Room& room, const Multiplication& block) const {
    const auto longest = std::max({block.rows, block.columns, block.depth});
    if (longest == 1)
      fail<ResourceError>("CLBlast needs more memory than was planned; raise --device-memory");
    auto [first, second] = std::pair(block, block);
    const auto half = longest / 2;
    if (block.rows == longest) {
      second.rows -= first.rows = half;
      second.left = from(block.left, half, 0);
      second.result = from(block.result, half, 0);
    } else if (block.columns == longest) {
      second.columns -= first.columns = half;
      second.right = from(block.right, 0, half);
      second.result = from(block.result, 0, half);
    } else {
      second.depth -= first.depth = half;
      second.left = from(block.left, 0, half);
      second.right = from(block.right, half, 0);
      second.adds = true;
    }
    multiply(room, first);
    multiply(room, second);
  }

  void mirror(const Room& room, const Multiplication& block, const Matrices& to) const {
    for (std::int64_t number = 0; number < block.count; ++number) {
      auto source = from(block.result, 0, 0, number);
      source.form = std::max(kernel_.product.left, kernel_.product.right);
      room.library.copy(source, from(to, 0, 0, number), block.columns, block.rows);
    }
  }

  fn::ProductKernel kernel_;
  const Memory& memory_;
  std::int64_t item_ = width(kernel_.dtype);
};

}  // namespace

std::int64_t workspace_bytes(const fn::ProductKernel& kernel) {
  const auto wanted = 4 * widest_block * widest_block * width(kernel.dtype);
  return round_up(std::clamp(kernel.room_bytes, 16 * KiB, wanted), graph::buffer_alignment);
}

std::unique_ptr<gpu::Executable> prepare(const fn::ProductKernel& kernel, Programs& programs) {
  return std::make_unique<Multiplier>(kernel, programs);
}

}  // namespace headrace::opencl
