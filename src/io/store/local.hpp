// The store whose keys are the paths of files.
#pragma once

#include "io/store/readable.hpp"
#include "io/store/reopenable.hpp"

namespace headrace::io {

/// Throws InputError, or ResourceError if there are no descriptors left.
File open_to_read(const std::filesystem::path& path);

class LocalBlob final : public Blob {
 public:
  /// A file that `grows` has a writer which only adds to it, and so has changed only if it is
  /// another file.
  LocalBlob(const std::filesystem::path& path, File open, Retention retention, std::string label,
            bool grows = false);

  std::int64_t bytes() const override { return stamp_.bytes; }
  std::string identity() const override { return stamp_.identity(); }
  std::shared_ptr<const ByteReader> reader() const override { return file_.get(); }
  void check_unchanged() const override;
  /// Where to open it once more. One that is pinned is found even if it was renamed.
  std::filesystem::path present_path() const;
  /// Throws unless this is the state in which it was opened.
  void check_is(const std::optional<Stamp>& now) const;

 private:
  std::filesystem::path path_;
  std::string label_;
  Stamp stamp_;
  bool grows_;
  Reopenable<Readable> file_;
};

}  // namespace headrace::io
