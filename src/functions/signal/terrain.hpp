// A signal that was computed ahead, with the least and the greatest of its blocks at every scale.
// A walk along it skips whole blocks, so that it takes about as long however far it goes.
#pragma once

#include <deque>

#include "functions/paged.hpp"

namespace headrace::fn {

template <class T>
class Terrain {
 public:
  Terrain(const NodePtr& stored, std::int64_t room_bytes, Evaluator& evaluator)
      : samples_({nullptr, stored}, room_bytes / 2) {
    std::array<NodePtr, 2> ends{stored, stored};
    for (auto length = stored->shape[0] >> bits; length > 0; length >>= bits) {
      room_bytes /= 4;
      for (const std::size_t end : {0, 1}) {
        const auto blocks = reshape(slice_axis(ends.at(end), 0, {0, length << bits}), {length, -1});
        ends.at(end) = evaluator.store(reduce(end == 0 ? "min" : "max", blocks, {.axis = 1}));
        (end == 0 ? lows_ : highs_).emplace_back(Spill{nullptr, ends.at(end)}, room_bytes / 2);
      }
    }
  }

  double at(std::int64_t index) { return samples_.get(index); }

  /// The lowest sample on the way from a peak towards `limit`, before any that is higher than the
  /// peak. Of several, it is the nearest.
  std::int64_t base(std::int64_t peak, std::int64_t limit) {
    const std::int64_t way = limit < peak ? -1 : 1;
    const double height = at(peak);
    double lowest = height;
    Block found{0, peak};
    walk(
        peak, way, limit, [&](Block block) { return high(block) <= height; },
        [&](Block block) {
          if (low(block) < lowest) std::tie(lowest, found) = std::pair(low(block), block);
        });
    while (found.level > 0) {
      found = {found.level - 1, (found.number << bits) + (way > 0 ? 0 : (1 << bits) - 1)};
      while (low(found) != lowest) found.number += way;
    }
    return found.number;
  }

  /// Where the signal first comes down to a height, between samples, on the way from a peak to its
  /// base.
  double crossing(std::int64_t peak, std::int64_t base, double height) {
    const std::int64_t way = base < peak ? -1 : 1;
    const auto i = walk(
        peak, way, base - way, [&](Block block) { return low(block) > height; }, [](Block) {});
    const auto index = static_cast<double>(i);
    return at(i) < height
               ? index - static_cast<double>(way) * (height - at(i)) / (at(i - way) - at(i))
               : index;
  }

 private:
  static constexpr int bits = 4;  ///< A block has 16 of the level below.

  struct Block {
    int level;
    std::int64_t number;
  };

  double low(Block block) {
    return (block.level == 0 ? samples_ : lows_[block.level - 1]).get(block.number);
  }
  double high(Block block) {
    return (block.level == 0 ? samples_ : highs_[block.level - 1]).get(block.number);
  }

  /// Visits blocks that pass, as far as `last`. Returns the first index beyond them.
  template <class Passes, class Visit>
  std::int64_t walk(std::int64_t i, std::int64_t way, std::int64_t last, Passes passes,
                    Visit visit) {
    while (way * (last - i) >= 0 && passes(Block{0, i})) {
      Block block{0, i};
      for (std::int64_t size = 1 << bits;
           ((way > 0 ? i : i + 1) & (size - 1)) == 0 && way * (last - i) >= size - 1;
           size <<= bits) {
        const Block larger{block.level + 1, block.number >> bits};
        if (!passes(larger)) break;
        block = larger;
      }
      visit(block);
      i += way * (std::int64_t{1} << (bits * block.level));
    }
    return i;
  }

  Paged<T> samples_;
  std::deque<Paged<T>> lows_;
  std::deque<Paged<T>> highs_;
};

}  // namespace headrace::fn
