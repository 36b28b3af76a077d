#include "io/arrays/masking.hpp"

#include <algorithm>
#include <cstring>
#include <numeric>

#include "core/errors.hpp"

namespace headrace::io {
namespace {

/// The mask is packed into words, whose bits are then gone through. That mispredicts one branch for
/// each word, and takes little time for what is left out.
template <class Visit>
void for_each_true(const std::uint8_t* mask, std::int64_t count, Visit visit) {
  std::int64_t first = 0;
  for (; first + 64 <= count; first += 64) {
    std::array<std::uint64_t, 8> eights;
    std::memcpy(eights.data(), mask + first, sizeof eights);
    if (std::reduce(eights.begin(), eights.end(), std::uint64_t{0}, std::bit_or<>()) == 0) continue;
    std::uint64_t bits = 0;
    for (int i = 0; i < 8; ++i) {
      constexpr std::uint64_t low = 0x7F7F7F7F7F7F7F7F;
      const auto tops = (eights[i] | ((eights[i] & low) + low)) & ~low;  // Of bytes that are not 0.
      bits |= tops * 0x0002040810204081U >> 56 << 8 * i;
    }
    for (; bits != 0; bits &= bits - 1) visit(first + std::countr_zero(bits));
  }
  for (; first < count; ++first) {
    if (mask[first] != 0) visit(first);
  }
}

template <std::size_t Bytes>
std::int64_t compact(const std::byte* from, const std::uint8_t* mask, std::int64_t count,
                     std::byte* to) {
  std::int64_t kept = 0;
  for_each_true(mask, count,
                [&](std::int64_t i) { std::memcpy(to + kept++ * Bytes, from + i * Bytes, Bytes); });
  return kept;
}

/// The mask's first entry has the position `first`.
std::int64_t list_positions(const std::byte* mask, std::int64_t first, std::int64_t count,
                            std::byte* to) {
  auto* positions = reinterpret_cast<std::int64_t*>(to);
  std::int64_t kept = 0;
  for_each_true(reinterpret_cast<const std::uint8_t*>(mask), count,
                [&](std::int64_t i) { positions[kept++] = first + i; });
  return kept;
}

class Packer final : public Sink {
 public:
  Packer(std::shared_ptr<Sink> packed, const Layout& layout, PackedRows rows, Base mask,
         Base counts)
      : packed_(std::move(packed)),
        shape_(layout.shape),
        item_(width(layout.dtype)),
        rows_(rows),
        mask_(std::move(mask)),
        counts_(std::move(counts)) {}

  std::int64_t write(const Shape& /*space*/, const Box& box, const std::byte* from,
                     std::span<std::byte> spare) override {
    // Half of `spare` collects elements, a quarter holds the mask, and the rest is for reading.
    const auto quarter = std::ssize(spare) / 64 * 16;
    auto* collected = spare.data();
    auto* mask = reinterpret_cast<std::uint8_t*>(collected + 2 * quarter);
    const auto rest = spare.subspan(3 * quarter);
    const auto room = 2 * quarter / item_;

    auto next = box.start[0];
    const auto end = next + box.extent[0];
    auto at = packed_before(next, mask, rest);
    std::int64_t held = 0;
    std::int64_t bytes = 0;
    const auto flush = [&] {
      if (at + held > shape_[0]) throw Error("internal error: a mask keeps more than it counted");
      if (held > 0) bytes += packed_->write(shape_, {{at}, {held}}, collected, rest);
      at += std::exchange(held, 0);
    };
    while (next < end) {
      const auto count = std::min({end - next, room / 2, quarter - 1});
      if (held + count > room) flush();
      if (rows_.gives_positions) {
        held += list_positions(from, next, count, collected + held * item_);
        from += count;
      } else {
        const auto first = next / rows_.row;
        mask_.read(Box{{first}, {(next + count - 1) / rows_.row - first + 1}}, mask, rest);
        held += collect(from, mask, next % rows_.row, count, collected + held * item_);
        from += count * item_;
      }
      next += count;
    }
    flush();
    return bytes;
  }

 private:
  std::int64_t packed_before(std::int64_t element, std::uint8_t* mask,
                             std::span<std::byte> spare) const {
    const auto entry = element / rows_.row;
    const auto within = entry % rows_.block;
    std::int64_t kept = 0;
    counts_.read(Box{{entry / rows_.block}, {1}}, &kept, spare);
    mask_.read(Box{{entry - within}, {within + 1}}, mask, spare);
    kept += within - std::count(mask, mask + within, 0);
    return kept * rows_.row + (mask[within] != 0 ? element % rows_.row : 0);
  }

  /// The first of the `count` elements lies `skipped` into its row.
  std::int64_t collect(const std::byte* from, const std::uint8_t* mask, std::int64_t skipped,
                       std::int64_t count, std::byte* to) const {
    if (rows_.row == 1) {
      constexpr std::array by_size{compact<1>, compact<2>, compact<4>, compact<8>, compact<16>};
      return by_size.at(std::countr_zero<std::uint64_t>(item_))(from, mask, count, to);
    }
    std::int64_t kept = 0;
    for (std::int64_t done = 0; done < count; ++mask) {
      const auto length = std::min(count - done, rows_.row - std::exchange(skipped, 0));
      if (*mask != 0)
        std::memcpy(to + std::exchange(kept, kept + length) * item_, from + done * item_,
                    length * item_);
      done += length;
    }
    return kept;
  }

  std::shared_ptr<Sink> packed_;
  Shape shape_;
  std::int64_t item_;
  PackedRows rows_;
  Base mask_;
  Base counts_;
};

}  // namespace

std::shared_ptr<Sink> masking_sink(std::shared_ptr<Sink> packed, const Layout& layout,
                                   PackedRows rows, Base mask, Base counts) {
  return std::make_shared<Packer>(std::move(packed), layout, rows, std::move(mask),
                                  std::move(counts));
}

}  // namespace headrace::io
