#include "core/digest.hpp"

#include <fmt/format.h>
#include <xxhash.h>

namespace headrace {

Digest::Digest(std::string folder)
    : state_(XXH3_createState(), [](XXH3_state_t* state) { XXH3_freeState(state); }),
      folder_(std::move(folder)) {
  if (!state_) throw std::bad_alloc();
  XXH3_128bits_reset(state_.get());
}

void Digest::add_bytes(std::span<const std::byte> bytes) {
  XXH3_128bits_update(state_.get(), bytes.data(), bytes.size());
}

void Digest::add(std::string_view text) {
  add(Shape{std::ssize(text)});
  add_bytes(std::as_bytes(std::span(text)));
}

void Digest::add(const Shape& numbers) {
  const std::int64_t count = std::ssize(numbers);
  add_bytes(std::as_bytes(std::span(&count, 1)));
  add_bytes(std::as_bytes(std::span(numbers)));
}

void Digest::add_labelled(std::string_view label, std::string_view text) {
  if (label.starts_with(folder_)) label.remove_prefix(folder_.size());
  add(std::string(label).append(text));
}

std::string Digest::hex() const {
  const auto hash = XXH3_128bits_digest(state_.get());
  return fmt::format("{:016x}{:016x}", hash.high64, hash.low64);
}

std::uint64_t hash_of(std::span<const std::byte> bytes, std::uint64_t seed) {
  return XXH3_64bits_withSeed(bytes.data(), bytes.size(), seed);
}

std::uint64_t xxh64_of(std::span<const std::byte> bytes) {
  return XXH64(bytes.data(), bytes.size(), 0);
}

std::string digest_of(std::string_view text) {
  Digest digest;
  digest.add(text);
  return digest.hex();
}

}  // namespace headrace
