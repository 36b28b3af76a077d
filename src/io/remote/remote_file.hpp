// A single file as an output in a bucket. It is built under its stand-in, which first gets what the
// object holds, and is then uploaded.
#pragma once

#include "io/remote/uploads.hpp"

namespace headrace::io {

/// The steps come in this order, under the stand-in's lock. They throw ResourceError.
class RemoteFile {
 public:
  RemoteFile(const std::filesystem::path& url, std::filesystem::path stand_in);
  RemoteFile(const RemoteFile&) = delete;
  RemoteFile& operator=(const RemoteFile&) = delete;
  ~RemoteFile();

  /// Unless it `is_kept`, the old file's first bytes are enough to know it by.
  void fetch_old(bool is_kept, bool allow_copy);
  void send(const std::filesystem::path& finished);
  /// Unless someone else has made or changed the object since it was fetched.
  void publish() { upload_->complete(old_tag_); }
  /// An object that was replaced cannot be brought back.
  void withdraw() noexcept;

 private:
  std::filesystem::path note() const { return stand_in_.native() + ".upload"; }

  ServicePtr bucket_;
  std::string key_;
  std::filesystem::path stand_in_;
  std::optional<std::string> old_tag_;  ///< Once it is fetched. Empty if there is no object.
  std::optional<FileUpload> upload_;
};

}  // namespace headrace::io
