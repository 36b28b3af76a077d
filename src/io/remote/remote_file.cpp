#include "io/remote/remote_file.hpp"

#include "core/errors.hpp"
#include "io/commit/new_file.hpp"
#include "io/remote/remote_blob.hpp"
#include "io/store/local.hpp"

namespace headrace::io {

RemoteFile::RemoteFile(const std::filesystem::path& url, std::filesystem::path stand_in)
    : bucket_(std::make_shared<const Service>(url)),
      key_(Url(url).path),
      stand_in_(std::move(stand_in)) {}

RemoteFile::~RemoteFile() {
  if (std::error_code absent; old_tag_) std::filesystem::remove(stand_in_, absent);
}

void RemoteFile::fetch_old(bool is_kept, bool allow_copy) {
  constexpr std::int64_t most_unasked_bytes = 1024 * MiB;
  constexpr std::int64_t step = MiB;
  const auto name = printable(bucket_->place_of(key_));
  FileUpload::abort_noted(*bucket_, key_, note());
  std::error_code absent;
  std::filesystem::remove(stand_in_, absent);
  old_tag_.emplace();
  try {
    const auto old =
        RemoteBlob::open(Openings(bucket_), key_, RemoteBlob::first_block, RemoteBlob::Use::part);
    if (!old) return;
    old_tag_ = old->version().tag;
    const auto bytes = is_kept ? old->bytes() : std::min(old->bytes(), KiB);
    if (bytes > most_unasked_bytes && !allow_copy)
      fail<ResourceError>(
          "changing {} means downloading its {}; remove it or choose a new name, or give "
          "--allow-copy",
          name, format_bytes(bytes));
    auto copy = create_file(stand_in_, nullptr, name);
    std::vector<std::byte> buffer;
    std::deque<Needs> ahead;
    for (std::int64_t at = 0; at < bytes; at += step, ahead.pop_front()) {
      for (auto next = at + std::ssize(ahead) * step; next < bytes && ahead.size() < 10;
           next += step) {
        old->foresee(next, std::min(step, bytes - next), ahead.emplace_back());
        order(std::array{&ahead.back()});
      }
      buffer.resize(std::min(step, bytes - at));
      old->read(at, buffer, Route::cached);
      copy.write(at, buffer);
    }
    copy.close();
  } catch (const InputError& error) {
    throw ResourceError(error.what());
  }
}

void RemoteFile::send(const std::filesystem::path& finished) {
  upload_.emplace(bucket_, key_, std::make_shared<const File>(open_to_read(finished)), note());
}

void RemoteFile::withdraw() noexcept {
  try {
    if (old_tag_->empty()) remove_object(*bucket_, key_);
  } catch (const std::exception&) {
    return;  // It is whole, at least.
  }
}

}  // namespace headrace::io
