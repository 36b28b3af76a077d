#include "io/chunked/spool.hpp"

#include <algorithm>

#include "io/arrays/scratch.hpp"
#include "io/chunked/sinks.hpp"

namespace headrace::io {
namespace {

/// Each entry has a rank, then the space, start and extent of a box, and then its values.
class BoxSink final : public Sink {
 public:
  BoxSink(ChunkLog& log, DType dtype) : log_(log), dtype_(dtype) {}

  std::int64_t write(const Shape& space, const Box& box, const std::byte* from,
                     std::span<std::byte> /*spare*/) override {
    Shape header{std::ssize(space)};
    for (const auto* part : {&space, &box.start, &box.extent})
      header.insert(header.end(), part->begin(), part->end());
    const auto bytes = byte_count(box.extent, dtype_);
    log_.add(0, 0, Bytes(from, bytes), std::as_bytes(std::span(header)));
    return bytes;
  }

 private:
  ChunkLog& log_;
  DType dtype_;
};

Shape take_numbers(Bytes& entry, std::int64_t count) {
  Shape numbers(count);
  const auto bytes = std::as_writable_bytes(std::span(numbers));
  std::ranges::copy(entry.first(bytes.size()), bytes.begin());
  entry = entry.subspan(bytes.size());
  return numbers;
}

}  // namespace

Spool::Spool(const OutputArray& array, const std::filesystem::path& folder)
    : array_(array),
      log_(scratch_.emplace(ResumableFile{.path = folder,
                                          .file = std::make_shared<File>(nameless_file(folder)),
                                          .checksums = nullptr})) {}

std::unique_ptr<Sink> Spool::sink() {
  if (!encodes()) return std::make_unique<BoxSink>(log_, array_.dtype);
  return chunk_sink(array_, [this](const Shape& origin, Bytes chunk) {
    log_.add(0, dot(origin, pitches(array_.shape)), chunk);
  });
}

void Spool::replay(Sink& sink) const {
  if (encodes()) return log_.replay(0, array_.shape, std::bind_front(&Sink::write_encoded, &sink));
  std::vector<std::byte> spare(array_.layout({}).spare_bytes);
  const auto write_box = [&](const Shape& /*origin*/, Bytes entry) {
    const auto rank = take_numbers(entry, 1)[0];
    const auto space = take_numbers(entry, rank);
    const Box box{take_numbers(entry, rank), take_numbers(entry, rank)};
    sink.write(space, box, entry.data(), spare);
  };
  log_.replay(0, {}, write_box);
}

}  // namespace headrace::io
