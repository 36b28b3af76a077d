// Open files and datasets, of which a process can have only so many.
//
// An input that the user named keeps its own open. The parts of a virtual dataset or of a glob may
// be thousands, so theirs are lent: the last few dozen that were opened stay so, and the rest are
// opened again when they are read.
#pragma once

#include <memory>

#include "io/formats/hdf5/library.hpp"
#include "io/store/readable.hpp"

namespace headrace::io::hdf5 {

enum class Tenure : std::uint8_t { kept, lent };

/// How many files this process may have open.
std::size_t descriptor_limit();

// These need the lock.
void keep_for_a_while(std::shared_ptr<const void> open);
void stop_keeping(const void* open);

/// Any number of threads may use it at once.
template <class T>
class Held {
 public:
  using Pointer = std::shared_ptr<const T>;

  /// Needs the lock. `open` may be null if it is lent.
  Held(Pointer open, Tenure tenure, std::function<Pointer()> reopen)
      : reopen_(std::move(reopen)), lent_(open) {
    if (tenure == Tenure::kept) {
      kept_ = std::move(open);
    } else if (open) {
      keep_for_a_while(std::move(open));
    }
  }
  Held(const Held&) = delete;
  Held& operator=(const Held&) = delete;
  ~Held() {
    const Lock lock;
    if (const auto open = lent_.lock()) stop_keeping(open.get());
  }

  /// Null if it is lent.
  const T* kept() const { return kept_.get(); }

  Pointer get() const {
    if (kept_) return kept_;
    const Lock lock;
    auto open = lent_.lock();
    if (open) return open;
    lent_ = open = reopen_();
    keep_for_a_while(open);
    return open;
  }

 private:
  std::function<Pointer()> reopen_;
  Pointer kept_;
  mutable std::weak_ptr<const T> lent_;
};

/// A file as it was when it was first opened. These throw InputError.
class InputFile {
 public:
  InputFile(const std::filesystem::path& path, File open, Tenure tenure, std::string label);
  static File open(const std::filesystem::path& path);

  std::int64_t bytes() const { return stamp_.bytes; }
  std::string identity() const { return stamp_.identity(); }
  std::shared_ptr<const Readable> get() const { return file_.get(); }
  void check_unchanged() const;
  void check_is(const std::optional<Stamp>& now) const;

 private:
  std::filesystem::path path_;
  std::string label_;
  Stamp stamp_;
  Held<Readable> file_;
};

}  // namespace headrace::io::hdf5
