#include <algorithm>

#include "io/chunked/sources.hpp"

namespace headrace::io {
namespace {

class ContiguousSource final : public BlobSource {
 public:
  ContiguousSource(ArrayFormat array, std::int64_t span_bytes, std::vector<Extent> extents)
      : BlobSource(std::move(array)), extents_(std::move(extents)) {
    array_.layout.spare_bytes = std::min(span_bytes, gather_bytes);
    if (layout().method.empty()) array_.layout.method = "contiguous, read in parallel";
    for (const auto& extent : extents_)
      ends_.push_back((ends_.empty() ? 0 : ends_.back()) + extent.bytes);
  }

  void check_unchanged() const override {
    BlobSource::check_unchanged();
    for (const auto& extent : extents_) {
      if (extent.blob != array_.blob) extent.blob->check_unchanged();
    }
  }

  void identify(Digest& digest) const override {
    BlobSource::identify(digest);
    for (const auto& extent : extents_) {
      if (extent.blob != array_.blob) digest.add(extent.blob->identity());
    }
  }

  bool is_cached(const Region& element) const override {
    if (extents_.empty()) return true;
    const auto& placement = array_.placement;
    const auto at = placement.offset + dot(element.parts[0].start, placement.pitches);
    const auto i = extent_at(at);
    return extents_[i].blob->reader()->is_cached(offset_in(i, at));
  }

  void foresee(const Region& region, Needs& needs) const override {
    if (extents_.empty()) return;
    for_each_stretch(array_.placement, region.parts, [&](std::int64_t at, std::int64_t bytes) {
      for (auto i = extent_at(at); bytes > 0; ++i) {
        const auto here = std::min(bytes, ends_[i] - at);
        extents_[i].blob->foresee(offset_in(i, at), here, needs);
        at += here;
        bytes -= here;
      }
    });
  }

 private:
  std::size_t extent_at(std::int64_t at) const {
    return std::ranges::upper_bound(ends_, at) - ends_.begin();
  }

  /// In the blob of that extent, of a byte of the array.
  std::int64_t offset_in(std::size_t i, std::int64_t at) const {
    return extents_[i].offset + extents_[i].bytes - (ends_[i] - at);
  }

  std::int64_t read_stored(const Region& region, std::byte* to, std::span<std::byte> spare,
                           Route route) const override {
    if (extents_.empty()) {
      fill(region.parts, to);
      return 0;
    }
    std::shared_ptr<const ByteReader> reader;
    auto opened = extents_.size();
    const auto read = [&](std::int64_t at, std::span<std::byte> into) {
      for (auto i = extent_at(at); !into.empty(); ++i) {
        if (std::exchange(opened, i) != i) reader = extents_[i].blob->reader();
        const auto bytes = std::min(std::ssize(into), ends_[i] - at);
        reader->read(offset_in(i, at), into.first(bytes), route);
        at += bytes;
        into = into.subspan(bytes);
      }
    };
    return read_flat(read, array_.placement, region.parts, to, spare);
  }

  std::vector<Extent> extents_;
  Shape ends_;  ///< Of each, among the array's bytes.
};

}  // namespace

std::shared_ptr<const Source> contiguous_source(ArrayFormat array, std::int64_t span_bytes,
                                                std::vector<Extent> extents) {
  return std::make_shared<ContiguousSource>(std::move(array), span_bytes, std::move(extents));
}

}  // namespace headrace::io
