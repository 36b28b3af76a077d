#pragma once

#include "io/remote/download.hpp"
#include "io/store/store.hpp"

namespace headrace::io {

/// One version of an object. Every request asks for that one, so no read mixes two. Short reads go
/// through a small cache of blocks, which suits the structure of a file.
class RemoteBlob final : public Blob,
                         public ByteReader,
                         public std::enable_shared_from_this<RemoteBlob> {
 public:
  static constexpr ByteRange first_block{0, 64 * KiB};

  /// What becomes of the bytes that opening it has brought, and what `check_unchanged` does.
  enum class Use : std::uint8_t {
    file,      ///< They are its first block.
    part,      ///< It keeps them.
    metadata,  ///< The same. It speaks for other objects, so the server is asked whether it has
               ///< changed.
  };

  /// Null if there is no such object. Throws InputError.
  static std::shared_ptr<const RemoteBlob> open(const Openings& among, const std::string& key,
                                                ByteRange range, Use use);
  RemoteBlob(ObjectPtr object, const DownloadPtr& first, Use use);

  std::int64_t bytes() const override { return object_->version.bytes; }
  std::string identity() const override { return object_->identity; }
  std::shared_ptr<const ByteReader> reader() const override { return shared_from_this(); }
  void check_unchanged() const override;
  bool is_remote() const override { return true; }
  void foresee(std::int64_t offset, std::int64_t bytes, Needs& needs) const override;
  std::shared_ptr<const std::byte> borrow(std::int64_t offset, std::int64_t bytes) const override;
  void expect(std::int64_t offset, std::int64_t bytes) const override;

  void read(std::int64_t offset, std::span<std::byte> to, Route route) const override;
  bool is_cached(std::int64_t /*offset*/) const override { return true; }

  const Version& version() const { return object_->version; }
  /// By the server's clock, in seconds, or -1.
  std::int64_t changed_at() const { return http::time_in(changed_); }
  std::int64_t opened_at() const { return http::time_in(opened_); }

 private:
  bool has_first(std::int64_t offset) const;
  /// Null if it is not there, and is not to be `begun`.
  DownloadPtr block(std::int64_t offset, bool begun) const;

  ObjectPtr object_;
  Use use_;
  DownloadPtr first_;
  ByteRange first_range_;
  std::string changed_;
  std::string opened_;
};

}  // namespace headrace::io
