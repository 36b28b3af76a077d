#pragma once

#include <atomic>
#include <headrace/error.hpp>
#include <map>
#include <mutex>
#include <numeric>

#include "engine/access.hpp"
#include "io/chunked/flat.hpp"

namespace headrace::test {

/// An array that can only be planned for.
class Described : public Source {
 public:
  explicit Described(Layout layout) : layout_(std::move(layout)) {}

  const Layout& layout() const override { return layout_; }
  std::int64_t read(const Region& /*region*/, std::byte* /*to*/, std::span<std::byte> /*spare*/,
                    Route /*route*/) const override {
    throw InputError("it has no values");
  }

 private:
  Layout layout_;
};

/// An int64 array of 0, 1, 2, ... that locks to be in compressed chunks, and counts their reads.
class FakeSource final : public Source {
 public:
  FakeSource(const Shape& shape, const Shape& chunks)
      : layout_{.dtype = DType::int64,
                .shape = shape,
                .chunks = chunks,
                .codec_ns_per_byte = 2,
                .spare_bytes = 16 * element_count(chunks)},
        values_(element_count(shape)) {
    std::iota(values_.begin(), values_.end(), 0);
  }

  const Layout& layout() const override { return layout_; }

  std::int64_t read(const Region& region, std::byte* to, std::span<std::byte> spare,
                    Route /*route*/) const override {
    if (std::ssize(spare) < layout_.spare_bytes) throw Error("too little scratch");
    io::gather(std::as_bytes(std::span(values_)).data(), io::Placement::dense(layout_.shape, 8),
               region.parts, to);
    const std::scoped_lock lock(mutex_);
    ++reads;
    if (--reads_until_failure == 0) throw InputError("injected failure");
    for_each_chunk(region, layout_.chunks,
                   [&](const ChunkParts& chunk) { ++decodes[chunk.origin]; });
    return 0;
  }

  mutable std::atomic<int> reads = 0;
  mutable std::map<Shape, int> decodes;
  mutable std::int64_t reads_until_failure = -1;

 private:
  Layout layout_;
  std::vector<std::int64_t> values_;
  mutable std::mutex mutex_;
};

struct Fake {
  Fake(const Shape& shape, const Shape& chunks)
      : source(std::make_shared<FakeSource>(shape, chunks)), array(wrap(graph::input(source))) {}

  std::shared_ptr<FakeSource> source;
  Array array;
};

}  // namespace headrace::test
