#include "io/formats/zarr/write/bucket.hpp"

#include "core/errors.hpp"
#include "io/remote/listing.hpp"
#include "io/remote/remote_blob.hpp"

namespace headrace::io::zarr {
namespace {

bool is_chunk_key(std::string_view key, bool has_prefix) {
  return !key.empty() && (key[0] == 'c') == has_prefix && key[0] != '.' &&
         key.find_first_not_of("0123456789./", has_prefix ? 1 : 0) == std::string::npos;
}

}  // namespace

PendingBucket::PendingBucket(std::filesystem::path store, const FileLock& file_lock,
                             const std::function<void()>& wait)
    : store_(std::move(store)),
      file_lock_(file_lock),
      bucket_(std::make_shared<const Service>(store_)),
      lease_(bucket_, Url(store_).path + ".headrace-lock", file_lock.path().native() + ".holder",
             wait),
      uploads_(bucket_) {
  about_bucket([&] { remove_unnamed_chunks(lease_.unfinished()); });
  lease_.set_unfinished({});
}

PendingBucket::~PendingBucket() {
  try {
    const Traffic::Scope unstoppable;
    const bool is_done = taken_ > 0 && taken_ == steps_.size();
    uploads_.reset();
    remove_unnamed_chunks(is_done ? replaced_ : lease_.unfinished());
    // Other ranks may still be writing.
    if (is_done || !has_ranks_) lease_.set_unfinished({});
  } catch (const std::exception&) {
    return;  // The next holder of the lease removes them.
  }
}

void PendingBucket::remove_unnamed_chunks(const std::vector<std::string>& paths) {
  Uploads removals(bucket_);
  for (const auto& path : paths) {
    const auto node = Hierarchy(store_).node(path);
    if (node && !node->is_array) continue;
    const auto named =
        node
            ? std::optional(parse_array(node->version, node->document, node->attributes).has_prefix)
            : std::nullopt;
    const auto prefix = prefix_of(path);
    list_keys(*bucket_, prefix, Reach::all_levels, [&](const Listed& each) {
      const auto key = each.key.substr(prefix.size());
      lease_.require();
      if ((named != true && is_chunk_key(key, true)) ||
          (named != false && is_chunk_key(key, false)) || (!node && key == ".zattrs"))
        removals.remove(each.key);
      return true;
    });
  }
  removals.drain();
}

void PendingBucket::begin(const ExistingStore& old, const std::vector<std::string>& arrays,
                          bool has_ranks) {
  old_ = &old;
  for (const auto& path : arrays) {
    if (old.goes(path)) {
      replaced_.push_back(path);
      continue;
    }
    about_bucket([&] {
      list_keys(*bucket_, prefix_of(path), Reach::all_levels, [&](const Listed& each) {
        if (each.key.ends_with('/')) return true;
        fail<ProgramError>("{} exists and is not an array, so it is never replaced",
                           old.label(path));
      });
    });
  }
  if (!replaced_.empty() && !lease_.is_enforced())
    fail<ResourceError>(
        "{} cannot be replaced safely, since its server ignores the conditions of writes; remove "
        "it first",
        old.label(replaced_[0]));
  has_ranks_ = has_ranks;
  lease_.set_unfinished(arrays);
}

void PendingBucket::put_text(const std::filesystem::path& path,
                             const std::optional<std::string>& text) {
  const auto& step = steps_.emplace_back(Step{prefix_of({}) + path.native(), text});
  if (documents_.contains(step.key)) return;
  auto& document = documents_[step.key];
  about_bucket([&] {
    const auto blob = std::static_pointer_cast<const RemoteBlob>(old_->hierarchy().document(path));
    if (!blob) return;
    document = {std::string(blob->bytes(), '\0'), blob->version().tag};
    blob->read(0, std::as_writable_bytes(std::span(*document.text)), Route::cached);
  });
}

void PendingBucket::take(Step& step) {
  auto& document = documents_.at(step.key);
  lease_.require();
  if (!step.text) remove_object(*bucket_, step.key);
  document.tag = step.text ? put_if(*bucket_, step.key, document.tag, *step.text) : "";
  std::swap(document.text, step.text);
}

void PendingBucket::publish() {
  const Traffic::Scope unstoppable;
  try {
    for (; taken_ < steps_.size(); ++taken_) take(steps_[taken_]);
  } catch (const Error&) {
    withdraw();
    throw;
  }
}

void PendingBucket::withdraw() noexcept {
  try {
    const Traffic::Scope unstoppable;
    while (taken_ > 0) take(steps_[--taken_]);
  } catch (const std::exception&) {
    return;  // Each array is still the old one or the new one.
  }
}

}  // namespace headrace::io::zarr
