#include "io/commit/checksums.hpp"

#include "core/digest.hpp"
#include "core/errors.hpp"
#include "io/commit/record.hpp"

namespace headrace::io {

void Checksums::add(std::int64_t offset, std::span<const std::byte> bytes) {
  while (!bytes.empty()) {
    const auto size = std::min(std::ssize(bytes), MiB);
    const auto hash = hash_of(bytes.first(size), offset);
    const std::scoped_lock lock(mutex_);
    auto& latest = latest_.try_emplace(std::this_thread::get_id(), runs_.size()).first->second;
    if (latest < runs_.size() && runs_[latest].count == 1)
      runs_[latest].stride = offset - runs_[latest].offset;
    if (latest == runs_.size() || runs_[latest].bytes != size ||
        runs_[latest].offset + runs_[latest].count * runs_[latest].stride != offset) {
      latest = runs_.size();
      runs_.push_back({offset, size});
    }
    ++runs_[latest].count;
    runs_[latest].sum += hash;
    offset += size;
    bytes = bytes.subspan(size);
  }
}

void Checksums::transfer(Record& record) { record.list(runs_); }

bool Checksums::hold_for(const File& file, const std::stop_token& stop) const {
  std::vector<std::byte> buffer;
  for (const auto& run : runs_) {
    buffer.resize(run.bytes);
    std::uint64_t sum = 0;
    for (std::int64_t i = 0; i < run.count; ++i) {
      if (stop.stop_requested()) throw Cancelled();
      try {
        file.read(run.offset + i * run.stride, buffer);
      } catch (const InputError&) {
        return false;
      }
      sum += hash_of(buffer, run.offset + i * run.stride);
    }
    if (sum != run.sum) return false;
  }
  return true;
}

}  // namespace headrace::io
