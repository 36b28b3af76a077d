#pragma once

#include <vector>

#include "core/digest.hpp"
#include "io/commit/checksums.hpp"
#include "io/store/file.hpp"

namespace headrace::io {

/// Saves values to a file, one after another, or loads them again. One function does both, so the
/// two cannot disagree. Numbers take 64 bits, in the machine's byte order.
class Record {
 public:
  enum class Way : std::uint8_t { save, load };

  /// `checksums`, unless it is null, gets what is saved.
  Record(std::shared_ptr<const File> file, Way way, Checksums* checksums = nullptr)
      : file_(std::move(file)), way_(way), checksums_(checksums) {}
  bool loads() const { return way_ == Way::load; }

  void bytes(std::span<std::byte> data);
  template <class T>
  void number(T& value) {
    auto wide = static_cast<std::int64_t>(value);
    bytes(std::as_writable_bytes(std::span(&wide, 1)));
    value = static_cast<T>(wide);
  }
  /// A string, or a vector of plain items, after its length.
  template <class List>
  void list(List& items) {
    auto count = items.size();
    number(count);
    if (loads()) require_left(count, sizeof(items[0]));
    items.resize(count);
    bytes(std::as_writable_bytes(std::span(items)));
  }

  /// Ends what was saved with its digest.
  void seal();
  static bool is_sealed(const std::shared_ptr<const File>& file);

 private:
  void require_left(std::size_t count, std::size_t item_bytes) const;

  std::shared_ptr<const File> file_;
  Way way_;
  Checksums* checksums_;
  std::int64_t offset_ = 0;
  Digest digest_;
};

}  // namespace headrace::io
