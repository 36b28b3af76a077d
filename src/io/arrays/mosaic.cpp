#include "io/arrays/mosaic.hpp"

#include <algorithm>
#include <numeric>

#include "core/errors.hpp"
#include "io/chunked/convert.hpp"
#include "io/chunked/flat.hpp"

namespace headrace::io {
namespace {

/// A patch's chunks, along the axes of the mosaic.
struct Cells {
  Shape extent;
  Shape first;  ///< Where one of them starts.
};

Cells cells_of(const Patch& patch) {
  const auto& chunks = patch.source->layout().chunks;
  Cells cells;
  std::size_t from = 0;
  bool paired = !chunks.empty();
  for (const auto& here : patch.here) {
    cells.extent.push_back(here.end() - here.start);
    cells.first.push_back(here.start);
    if (here.length == 1) continue;
    while (paired && patch.there[from].length == 1) ++from;
    paired = paired && patch.there[from].length == here.length;
    if (!paired) continue;
    const auto& there = patch.there[from];
    const auto chunk = chunks[from++];
    const auto taken = std::max<std::int64_t>(1, chunk * there.block / there.stride);
    if (taken >= here.length) continue;
    cells.extent.back() = here.index_at(taken) - here.start;
    cells.first.back() -= there.has_gaps() ? 0 : there.start % chunk;
    if (here.has_gaps() && taken == 1) cells.extent.back() = 1;
  }
  return cells;
}

/// The planner knows only regular grids. Where the patches' chunks do not lie on one, a larger cell
/// is locked, so that few chunks straddle two pieces and are decoded for both.
void choose_chunks(Layout& layout, const std::vector<Patch>& patches) {
  layout.chunks = cells_of(patches[0]).extent;
  if (layout.codec_ns_per_byte == 0) return;
  AxisSet irregular;
  for (const auto& patch : patches) {
    const auto cells = cells_of(patch);
    for (std::size_t axis = 0; axis < layout.chunks.size(); ++axis) {
      if (cells.first[axis] % layout.chunks[axis] != 0 || cells.extent[axis] > layout.chunks[axis])
        irregular.set(axis);
    }
  }
  if (irregular.any()) layout.method += "; chunks that straddle two pieces are decoded twice";
  for (auto axis = layout.chunks.size(); axis-- > 0;) {
    for (int doublings = 0;
         irregular[axis] && doublings < 4 && byte_count(layout.chunks, layout.dtype) <= 8 * MiB;
         ++doublings) {
      layout.chunks[axis] = std::min(2 * layout.chunks[axis], layout.shape[axis]);
    }
  }
}

class Mosaic final : public Source {
 public:
  Mosaic(Layout layout, std::vector<Patch> patches, std::array<std::byte, 16> fill)
      : layout_(std::move(layout)),
        patches_(std::move(patches)),
        fill_(fill),
        order_(patches_.size()) {
    for (const auto& patch : patches_) {
      const auto& inner = patch.source->layout();
      layout_.spare_bytes = std::max(layout_.spare_bytes, inner.spare_bytes);
      layout_.is_remote |= inner.is_remote;
      layout_.codec_ns_per_byte = std::max(layout_.codec_ns_per_byte, inner.codec_ns_per_byte);
    }
    if (patches_.empty()) return;
    const auto& first = patches_[0].source->layout();
    layout_.stored_share = first.stored_share;
    layout_.files = std::ssize(patches_);
    if (first.dtype == layout_.dtype && std::ranges::all_of(patches_, [&](const Patch& patch) {
          return patch.source->layout().coding == first.coding;
        }))
      layout_.coding = first.coding;
    layout_.method += fmt::format(", the first of them {}", first.method);
    choose_chunks(layout_, patches_);

    std::iota(order_.begin(), order_.end(), 0);
    if (layout_.shape.empty()) return;
    std::ranges::sort(order_, {}, [&](std::size_t i) { return patches_[i].here[0].start; });
    for (const auto i : order_)
      ends_.push_back(std::max(ends_.empty() ? 0 : ends_.back(), patches_[i].here[0].end()));
  }

  const Layout& layout() const override { return layout_; }

  std::int64_t read(const Region& region, std::byte* to, std::span<std::byte> spare,
                    Route route) const override {
    const auto shares = shares_of(region);
    if (!is_whole(shares, region))
      gather(fill_.data(), {0, Shape(layout_.shape.size()), width(layout_.dtype)}, region.parts,
             to);
    std::int64_t bytes = 0;
    for (const auto& [source, share] : shares)
      bytes += read_as_ours(*source, share, to, spare, route);
    return bytes;
  }

  std::optional<std::int64_t> fetch(const Region& region, Packet& packet,
                                    Route route) const override {
    const auto shares = shares_of(region);
    if (!is_whole(shares, region)) return std::nullopt;
    return shares[0].source->fetch(shares[0].region, packet, route);
  }

  bool is_cached(const Region& element) const override {
    const auto shares = shares_of(element);
    return shares.empty() || shares.back().source->is_cached(shares.back().region);
  }

  void foresee(const Region& region, Needs& needs) const override {
    for (const auto& [source, share] : shares_of(region)) {
      if (source->layout().is_remote) source->foresee(share, needs);
    }
  }

  void check_unchanged() const override {
    for (const auto& patch : patches_) patch.source->check_unchanged();
  }

  void identify(Digest& digest) const override {
    digest.add_bytes(fill_);
    for (const auto& patch : patches_) {
      patch.source->identify(digest);
      for (const auto* lattice : {&patch.here, &patch.there}) {
        for (const auto& [start, stride, block, length] : *lattice)
          digest.add(Shape{start, stride, block, length});
      }
    }
  }

 private:
  struct Share {
    const Source* source;
    Region region;
  };

  std::vector<Share> shares_of(const Region& region) const {
    std::vector<Share> shares;
    for (const auto i : near(region)) {
      if (auto share = share_of(patches_[i], region); share.count > 0)
        shares.push_back({patches_[i].source.get(), std::move(share)});
    }
    return shares;
  }

  /// Patches may overlap, so only one that gives everything proves that there are no gaps.
  static bool is_whole(const std::vector<Share>& shares, const Region& region) {
    return shares.size() == 1 && shares[0].region.count == region.count;
  }

  /// The patches that reach the region along the first axis, in their order.
  std::vector<std::size_t> near(const Region& region) const {
    if (ends_.empty()) return order_;
    std::int64_t first = layout_.shape[0];
    std::int64_t last = 0;
    for (const auto& part : region.parts) {
      first = std::min(first, part.start[0]);
      last = std::max(last, part.start[0] + reach(part.runs, 0).span);
    }
    std::vector<std::size_t> found;
    for (auto i = order_.begin() + (std::ranges::upper_bound(ends_, first) - ends_.begin());
         i != order_.end() && patches_[*i].here[0].start <= last; ++i) {
      found.push_back(*i);
    }
    std::ranges::sort(found);
    return found;
  }

  /// What the region needs of the patch, as a region of its source.
  static Region share_of(const Patch& patch, const Region& region) {
    std::vector<Part> packed;
    for (const auto& part : region.parts) pack_part(part, patch.here, packed);
    const auto [from, to] = std::pair(packed_shape(patch.here), packed_shape(patch.there));
    Region share;
    std::vector<Part> reshaped;
    for (const auto& part : packed) {
      share.count += element_count(part);
      from == to ? reshaped.push_back(part) : reshape_part(part, from, to, reshaped);
    }
    for (const auto& part : reshaped) unpack_part(part, patch.there, share.parts);
    return share;
  }

  std::int64_t read_as_ours(const Source& source, const Region& share, std::byte* to,
                            std::span<std::byte> spare, Route route) const {
    const auto dtype = source.layout().dtype;
    if (dtype == layout_.dtype) return source.read(share, to, spare, route);
    const auto ratio = width(layout_.dtype) / width(dtype);
    Region spaced = share;
    for (auto& part : spaced.parts) {
      part.offset *= ratio;
      for (auto& run : part.runs) run.stride *= ratio;
    }
    const auto bytes = source.read(spaced, to, spare, route);
    widen(share.parts, to, dtype, layout_.dtype);
    return bytes;
  }

  Layout layout_;
  std::vector<Patch> patches_;
  std::array<std::byte, 16> fill_;
  std::vector<std::size_t> order_;  ///< The patches, by where they start along the first axis.
  Shape ends_;                      ///< For each of those, the furthest that any so far reaches.
};

}  // namespace

std::shared_ptr<const Source> make_mosaic(Layout layout, std::vector<Patch> patches,
                                          std::array<std::byte, 16> fill) {
  return std::make_shared<Mosaic>(std::move(layout), std::move(patches), fill);
}

}  // namespace headrace::io
