#include "io/arrays/merged_runs.hpp"

#include <algorithm>
#include <bit>
#include <cstring>
#include <map>
#include <mutex>
#include <numeric>
#include <queue>

namespace headrace::io {
namespace {

/// Sorted stretches that are merged with each other.
class Stretches {
 public:
  Stretches(const Base& keys, Shape start, std::int64_t length, std::int64_t each,
            std::int64_t item_bytes, std::span<std::byte> spare)
      : keys_(keys),
        start_(std::move(start)),
        length_(length),
        each_(each),
        item_(item_bytes),
        pages_(ceil_div(length, each)),
        last_(pages_.size()),
        page_((std::min<std::size_t>(spare.size() * 3 / 4 / pages_.size(), 4096) / item_bytes)),
        cache_(spare.data()),
        reading_(spare.subspan(spare.size() * 3 / 4)) {}

  std::size_t count() const { return pages_.size(); }

  std::int64_t read(std::size_t stretch, std::int64_t first, std::int64_t count,
                    std::byte* to) const {
    Part part{start_, 0, {{count, start_.size() - 1, 1, 1}}};
    part.start.back() += static_cast<std::int64_t>(stretch) * each_ + first;
    return keys_.read(part, to, reading_);
  }

  /// How many of the least `rank` keys each stretch has, given the same for a rank that is no
  /// higher. It finds the answer for every 2^k-th key from there on, and then halves that gap again
  /// and again, which moves each stretch's end but a little.
  Shape cuts(std::int64_t rank, const Shape& known) {
    Shape taken = known;
    if (rank == length_) {
      for (std::size_t i = 0; i < count(); ++i) taken[i] = length_of(i);
      return taken;
    }
    const auto more = rank - std::accumulate(known.begin(), known.end(), std::int64_t{0});
    const auto widest = std::bit_floor<std::uint64_t>(ceil_div(more, std::ssize(known)));
    for (auto gap = static_cast<std::int64_t>(widest); gap > 0; gap /= 2)
      refine(taken, known, gap, more / gap);
    return taken;
  }

 private:
  /// Equal keys are ordered by their stretch.
  using Ranked = std::pair<__uint128_t, std::size_t>;

  std::int64_t length_of(std::size_t stretch) const {
    return std::min(each_, length_ - static_cast<std::int64_t>(stretch) * each_);
  }

  /// Past its end, a stretch has keys that are above all others. Once the gap is small, all that
  /// the search will still ask of a stretch is near, and is read at once.
  Ranked at(std::size_t stretch, std::int64_t index, std::int64_t gap) {
    if (index >= length_of(stretch)) return {~__uint128_t{0}, count() + stretch};
    auto* page = cache_ + static_cast<std::int64_t>(stretch) * page_ * item_;
    auto& [first, length] = pages_[stretch];
    if (index < first || index >= first + length) {
      length = 2 * gap <= page_ ? page_ : 1;
      first = std::max<std::int64_t>(0, index - length / 2);
      length = std::min(length, length_of(stretch) - first);
      read(stretch, first, length, page);
    }
    __uint128_t key = 0;
    std::memcpy(&key, page + (index - first) * item_, item_);
    return {key, stretch};
  }

  /// Makes `taken` the least `wanted` of the keys that end a gap. It was so for twice the gap.
  void refine(Shape& taken, const Shape& known, std::int64_t gap, std::int64_t wanted) {
    std::priority_queue<Ranked, std::vector<Ranked>, std::greater<>> next;
    std::int64_t have = 0;
    for (std::size_t i = 0; i < count(); ++i) {
      next.push(at(i, taken[i] + gap - 1, gap));
      have += (taken[i] - known[i]) / gap;
    }
    for (; have < wanted || next.top() < largest_; ++have) {
      largest_ = std::max(largest_, next.top());
      const auto i = next.top().second % count();
      last_[i] = next.top();
      next.pop();
      taken[i] += gap;
      next.push(at(i, taken[i] + gap - 1, gap));
    }
    if (have > wanted) {
      std::priority_queue<Ranked> last;
      for (std::size_t i = 0; i < count(); ++i) {
        if (taken[i] > known[i]) last.push(last_[i]);
      }
      for (; have > wanted; --have) {
        const auto i = last.top().second % count();
        last.pop();
        if ((taken[i] -= gap) > known[i]) last.push(last_[i] = at(i, taken[i] - 1, gap));
      }
      largest_ = last.top();
    }
    if (gap == 1) largest_ = {};
  }

  const Base& keys_;
  Shape start_;
  std::int64_t length_;
  std::int64_t each_;
  std::int64_t item_;
  std::vector<std::pair<std::int64_t, std::int64_t>>
      pages_;                 ///< Each stretch's cached keys: the first, and how many.
  std::vector<Ranked> last_;  ///< The last key that is taken of each.
  std::int64_t page_;
  std::byte* cache_;
  std::span<std::byte> reading_;
  Ranked largest_{};  ///< Of the keys that are taken.
};

class Regrouped final : public Source {
 public:
  Regrouped(Layout layout, std::int64_t sorted, std::int64_t fan, Base keys)
      : layout_(std::move(layout)),
        sorted_(sorted),
        keys_(std::move(keys)),
        span_(sorted > layout_.shape.back() / fan ? layout_.shape.back() : sorted * fan) {}

  const Layout& layout() const override { return layout_; }

  std::int64_t read(const Region& region, std::byte* to, std::span<std::byte> spare,
                    Route /*route*/) const override {
    const auto item = width(layout_.dtype);
    std::int64_t bytes = 0;
    for_each_chunk(region, layout_.chunks, [&](const ChunkParts& chunk) {
      Shape start = chunk.origin;
      const auto rank = start.back() % span_;
      start.back() -= rank;
      const auto length = std::min(span_, layout_.shape.back() - start.back());
      Stretches stretches(keys_, start, length, sorted_, item, spare);
      const auto low = cuts(stretches, start, rank);
      const auto high = cuts(stretches, start, std::min(length, rank + layout_.chunks.back()));
      // Its only reader is the stage that fills a window, so each part is adjacent elements.
      for (const auto& part : chunk.parts) {
        auto skipped = part.start.back();
        auto left = element_count(part);
        auto* next = to + part.offset * item;
        for (std::size_t i = 0; i < stretches.count() && left > 0; ++i) {
          const auto count = std::min(left, high[i] - low[i] - skipped);
          if (count > 0) {
            bytes += stretches.read(i, low[i] + skipped, count, next);
            next += count * item;
            left -= count;
          }
          skipped = std::max<std::int64_t>(0, skipped - (high[i] - low[i]));
        }
      }
    });
    return bytes;
  }

 private:
  /// Searches from the nearest cuts that any worker found lately.
  Shape cuts(Stretches& stretches, const Shape& start, std::int64_t rank) const {
    Shape known(stretches.count());
    std::unique_lock lock(mutex_);
    if (auto below = recent_.upper_bound({start, rank});
        below != recent_.begin() && (--below)->first.first == start)
      known = below->second;
    lock.unlock();
    auto found = stretches.cuts(rank, known);
    lock.lock();
    if (recent_.size() == most_recent) recent_.erase(recent_.begin());
    recent_[{start, rank}] = found;
    return found;
  }

  static constexpr std::size_t most_recent = 64;

  mutable std::mutex mutex_;
  mutable std::map<std::pair<Shape, std::int64_t>, Shape> recent_;
  Layout layout_;
  std::int64_t sorted_;
  Base keys_;
  std::int64_t span_;  ///< Of the stretches that are merged together.
};

}  // namespace

std::shared_ptr<const Source> merged_runs(Layout layout, std::int64_t sorted, std::int64_t fan,
                                          Base keys) {
  return std::make_shared<Regrouped>(std::move(layout), sorted, fan, std::move(keys));
}

}  // namespace headrace::io
