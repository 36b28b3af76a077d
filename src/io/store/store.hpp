// Where bytes lie. A format asks a store for them, and so works on any. These throw InputError.
#pragma once

#include <filesystem>
#include <headrace/error.hpp>
#include <memory>
#include <span>
#include <vector>

#include "core/types/source.hpp"

namespace headrace::io {

/// A remote store has nothing under that key.
class NoSuchKey : public InputError {
 public:
  using InputError::InputError;
};

/// Any number of threads may use it at once.
class ByteReader {
 public:
  virtual ~ByteReader() = default;

  /// The message of its error leaves it to the caller to say what was being read.
  virtual void read(std::int64_t offset, std::span<std::byte> to, Route route) const = 0;
  /// False if this byte would have to come from a disk or a network. Asking may change that.
  virtual bool is_cached(std::int64_t offset) const = 0;
};

/// The bytes under one key, as they were when it was opened.
class Blob {
 public:
  virtual ~Blob() = default;

  virtual std::int64_t bytes() const = 0;
  /// Text that changes when the bytes do, and is the same in every process.
  virtual std::string identity() const = 0;
  /// Getting one may take a lock, so a caller keeps it for a series of reads.
  virtual std::shared_ptr<const ByteReader> reader() const = 0;
  virtual void check_unchanged() const = 0;

  virtual bool is_remote() const { return false; }
  /// As `Source::foresee`.
  virtual void foresee(std::int64_t /*offset*/, std::int64_t /*bytes*/, Needs& /*needs*/) const {}
  /// Those bytes, if they are in memory or on their way there in one piece. Otherwise null.
  virtual std::shared_ptr<const std::byte> borrow(std::int64_t /*offset*/,
                                                  std::int64_t /*bytes*/) const {
    return nullptr;
  }
  /// Begins to fetch a little of a file's structure, which will probably be read soon.
  virtual void expect(std::int64_t /*offset*/, std::int64_t /*bytes*/) const {}
};
using BlobPtr = std::shared_ptr<const Blob>;

/// An input that the user named keeps its file open. The parts of a glob or of a virtual dataset
/// may be thousands, so only the last few dozen of those stay open, and the rest are opened again.
enum class Retention : std::uint8_t { pinned, cached };

class Store {
 public:
  virtual ~Store() = default;

  /// `label` is for messages.
  virtual BlobPtr open(const std::filesystem::path& key, Retention retention,
                       std::string label) const = 0;
  /// Begins to open it. While the result is held, this thread's calls of `open` go on from there.
  virtual std::shared_ptr<const void> expect(const std::filesystem::path& /*key*/) const {
    return nullptr;
  }
  /// The keys that match a shell's pattern, less those in `except`, in natural order.
  virtual std::vector<std::filesystem::path> find(
      const std::filesystem::path& pattern,
      const std::vector<std::filesystem::path>& except) const = 0;
};

/// The one that holds this key.
const Store& store_of(const std::filesystem::path& key);
/// For a remote store.
bool has_key(const std::filesystem::path& key);

}  // namespace headrace::io
