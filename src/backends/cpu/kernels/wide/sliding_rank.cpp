// A rank of any footprint. The patch is sorted once, and a window is then a set of places in that
// order, as bits. A step changes only the taps at the window's two ends, and moves the answer
// little.
#include <hwy/contrib/sort/vqsort.h>

#include <bit>
#include <cstring>

#include "backends/cpu/kernels/sort.hpp"
#include "backends/cpu/kernels/wide/wide.hpp"

namespace headrace::cpu {
namespace {

/// A set of places, and a cursor that knows how many of them lie below it.
class Places {
 public:
  explicit Places(std::span<std::uint64_t> words) : words_(words.data()) {
    std::ranges::fill(words, 0);
  }

  /// Adds it for 1, and removes it for -1.
  void change(std::uint32_t place, std::int64_t how) {
    words_[place / 64] ^= std::uint64_t{1} << place % 64;
    below_ += place < cursor_ ? how : 0;
  }

  std::uint32_t of_rank(std::int64_t rank) {
    for (; below_ > rank; --below_) {
      auto word = --cursor_ / 64;
      auto bits = words_[word] & ~std::uint64_t{0} >> (63 - cursor_ % 64);
      while (bits == 0) bits = words_[--word];
      cursor_ = word * 64 + 63 - std::countl_zero(bits);
    }
    for (;; ++below_, ++cursor_) {
      auto word = cursor_ / 64;
      auto bits = words_[word] & ~std::uint64_t{0} << cursor_ % 64;
      while (bits == 0) bits = words_[++word];
      cursor_ = word * 64 + std::countr_zero(bits);
      if (below_ == rank) return cursor_;
    }
  }

 private:
  std::uint64_t* words_;
  std::uint32_t cursor_ = 0;
  std::int64_t below_ = 0;
};

/// An entry has the key as its upper half, and where that lies in the patch as its lower.
template <class Key, class Entry, class Sorted>
class SlidingRank final : public WideFilter {
 public:
  SlidingRank(const fn::StencilKernel& kernel, const Target& target)
      : WideFilter(kernel, target, patch_of(kernel)) {
    const auto offset = [&](std::int64_t at) { return dot(unravel(at, stencil_.size), steps_); };
    for (const auto& tap : stencil_.taps) taps_.push_back(offset(tap.at));
    for (const auto at : stencil_.exposed_taps(-1)) leaving_.push_back(offset(at) - steps_[axis_]);
    for (const auto at : stencil_.exposed_taps(1)) entering_.push_back(offset(at));
  }

  std::string describe(const Shape& /*tile*/) const override {
    return "a window that slides over sorted patches of " + to_string(patch_);
  }

 private:
  static constexpr int half_bits = 4 * sizeof(Entry);

  /// In a small one, the places of a window lie close together.
  static Shape patch_of(const fn::StencilKernel& kernel) {
    const auto window = element_count(kernel.stencil.size);
    const auto times = window < 1 << 13 ? 16 : 4;
    return fn::patch_for(kernel, std::max<std::int64_t>(4096, times * window), 2);
  }

  std::int64_t own_bytes() const override {
    return round_up(count_, 64) * static_cast<std::int64_t>(sizeof(Entry) + 5);
  }

  void compute(const Patch& patch) const override {
    auto* entries = reinterpret_cast<Entry*>(patch.work);
    auto* places = reinterpret_cast<std::uint32_t*>(entries + count_);
    const auto* keys = reinterpret_cast<const Key*>(patch.padded);
    const auto filled = fn::with_halo(stencil_, patch.extent);
    std::uint32_t count = 0;
    Shape position(filled.size());
    do {
      for (auto at = dot(position, steps_), end = at + filled.back(); at < end; ++at)
        entries[count++] = Entry{keys[at]} << half_bits | static_cast<Entry>(at);
    } while (advance(position, filled, filled.size() - 1));
    sorter()(reinterpret_cast<Sorted*>(entries), count, hwy::SortAscending());
    for (std::uint32_t i = 0; i < count; ++i) places[static_cast<std::uint32_t>(entries[i])] = i;

    Places held({reinterpret_cast<std::uint64_t*>(places + round_up(count_, 2)), count / 64 + 1});
    for_each_line(patch, false, [&](std::int64_t at) {
      auto window = held;
      for (const auto tap : taps_) window.change(places[at + tap], 1);
      for (auto left = patch.extent[axis_];;) {
        reinterpret_cast<Key*>(patch.results)[at] =
            static_cast<Key>(entries[window.of_rank(stencil_.rank)] >> half_bits);
        if (--left == 0) break;
        at += steps_[axis_];
        for (const auto tap : leaving_) window.change(places[at + tap], -1);
        for (const auto tap : entering_) window.change(places[at + tap], 1);
      }
      for (const auto tap : taps_) window.change(places[at + tap], -1);
      held = window;
    });
  }

  std::int64_t count_ = element_count(padded_);
  Shape taps_;
  // From where the window has just arrived.
  Shape leaving_;
  Shape entering_;
};

}  // namespace

std::unique_ptr<Executable> sliding_rank_filter(const fn::StencilKernel& kernel,
                                                const Target& target) {
  using Word = std::uint64_t;
  switch (width(kernel.input)) {
    case 1: return std::make_unique<SlidingRank<std::uint8_t, Word, Word>>(kernel, target);
    case 2: return std::make_unique<SlidingRank<std::uint16_t, Word, Word>>(kernel, target);
    case 4: return std::make_unique<SlidingRank<std::uint32_t, Word, Word>>(kernel, target);
    default:
      return std::make_unique<SlidingRank<Word, __uint128_t, hwy::uint128_t>>(kernel, target);
  }
}

}  // namespace headrace::cpu
