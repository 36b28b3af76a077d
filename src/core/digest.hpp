#pragma once

#include <memory>
#include <span>
#include <string>

#include "core/geometry/shape.hpp"

struct XXH3_state_s;

namespace headrace {

/// XXH3's 128 bits of all that is added. It tells things apart, but is no defence against forgery.
class Digest {
 public:
  static constexpr std::int64_t digits = 32;

  /// Labels count without `folder`, so that a job's are the same from wherever it is run.
  explicit Digest(std::string folder = {});

  void add_bytes(std::span<const std::byte> bytes);
  /// These add their length too.
  void add(std::string_view text);
  void add(const Shape& numbers);
  void add_labelled(std::string_view label, std::string_view text);

  std::string hex() const;

 private:
  std::unique_ptr<XXH3_state_s, void (*)(XXH3_state_s*)> state_;
  std::string folder_;
};

std::string digest_of(std::string_view text);

/// XXH3's 64 bits.
std::uint64_t hash_of(std::span<const std::byte> bytes, std::uint64_t seed);
/// The older hash, which zstd's frames have.
std::uint64_t xxh64_of(std::span<const std::byte> bytes);

}  // namespace headrace
