#include "io/commit/record.hpp"

#include "core/errors.hpp"

namespace headrace::io {

void Record::bytes(std::span<std::byte> data) {
  try {
    loads() ? file_->read(offset_, data) : file_->write(offset_, data);
  } catch (const InputError& error) {
    fail<ResourceError>("a checkpoint cannot be read: {}", error.what());
  }
  if (checksums_ != nullptr && !loads()) checksums_->add(offset_, data);
  digest_.add_bytes(data);
  offset_ += std::ssize(data);
}

void Record::require_left(std::size_t count, std::size_t item_bytes) const {
  if (count > static_cast<std::size_t>(file_->status().st_size - offset_) / item_bytes)
    fail<ResourceError>("a checkpoint cannot be read: it is cut short");
}

void Record::seal() {
  auto hex = digest_.hex();
  bytes(std::as_writable_bytes(std::span(hex)));
}

bool Record::is_sealed(const std::shared_ptr<const File>& file) {
  Record record(file, Way::load);
  std::vector<std::byte> part(256 * KiB);
  auto left = file->status().st_size - Digest::digits;
  if (left < 0) return false;
  for (; left > 0; left -= std::ssize(part))
    record.bytes(std::span(part).first(std::min(left, std::ssize(part))));
  const auto hex = record.digest_.hex();
  auto stored = hex;
  record.bytes(std::as_writable_bytes(std::span(stored)));
  return stored == hex;
}

}  // namespace headrace::io
