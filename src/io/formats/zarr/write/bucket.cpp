#include "io/formats/zarr/write/bucket.hpp"

#include "core/errors.hpp"
#include "io/formats/results/checks.hpp"
#include "io/remote/listing.hpp"
#include "io/remote/remote_blob.hpp"

namespace headrace::io::zarr {
namespace {

// The lease has a note for each array's path, and these before the paths of groups.
constexpr std::string_view image_note = "image ";
constexpr std::string_view summary_note = "summary ";

bool is_array_note(std::string_view note) { return note.empty() || note.starts_with('/'); }

bool is_chunk_key(std::string_view key, bool has_prefix) {
  return !key.empty() && (key[0] == 'c') == has_prefix && key[0] != '.' &&
         key.find_first_not_of("0123456789./", has_prefix ? 1 : 0) == std::string::npos;
}

}  // namespace

std::string lease_key(const std::filesystem::path& store) {
  return Url(store).path + ".headrace-lock";
}

PendingBucket::PendingBucket(std::filesystem::path store, const FileLock& file_lock,
                             const std::function<void()>& wait)
    : store_(std::move(store)),
      file_lock_(file_lock),
      bucket_(std::make_shared<const Service>(store_)),
      lease_(bucket_, lease_key(store_), file_lock.path().native() + ".holder", wait),
      uploads_(std::in_place, bucket_, lease_) {
  about_bucket([&] { clear_up(lease_.unfinished()); });
  std::ranges::copy_if(lease_.unfinished(), std::back_inserter(debts_),
                       [](const std::string& note) { return note.starts_with(summary_note); });
  lease_.set_unfinished(debts_);
}

PendingBucket::~PendingBucket() {
  try {
    const Traffic::Scope patient({}, Traffic::patience());
    const bool is_done = taken_ > 0 && taken_ == steps_.size();
    uploads_.reset();
    if (is_unsure_) return;
    clear_up(is_done ? replaced_ : lease_.unfinished());
    if (is_done)
      std::erase_if(debts_, [&](const std::string& note) { return paid_.contains(note); });
    // Other ranks may still be writing.
    if (is_done || (taken_ == 0 && !has_ranks_)) lease_.set_unfinished(debts_);
  } catch (const std::exception&) {
    return;  // The next holder of the lease removes them.
  }
}

void PendingBucket::clear_up(const std::vector<std::string>& notes) {
  for (const auto& note : notes) {
    if (note.starts_with(image_note)) remove_half_image(note.substr(image_note.size()), notes);
  }
  Uploads removals(bucket_, lease_);
  for (const auto& note : notes) {
    if (is_array_note(note)) remove_unnamed_chunks(note, removals);
  }
  removals.drain();
}

void PendingBucket::remove_half_image(const std::string& path,
                                      const std::vector<std::string>& notes) {
  const auto group = Hierarchy(store_).node(path);
  if (!group || group->is_array || !group->image().is_null()) return;
  Uploads removals(bucket_, lease_);
  for (const auto& level : notes) {
    if (is_array_note(level) && lies_within(level, path))
      removals.remove(prefix_of(level) + (group->version == 2 ? ".zarray" : "zarr.json"));
  }
  removals.drain();
  for (const auto* name : {".zattrs", ".zgroup", "zarr.json"})
    removals.remove(prefix_of(path) + name);
  removals.drain();
}

void PendingBucket::remove_unnamed_chunks(const std::string& path, Uploads& removals) {
  const auto node = Hierarchy(store_).node(path);
  if (node && !node->is_array) return;
  const auto named =
      node ? std::optional(parse_array(node->version, node->document, node->attributes).has_prefix)
           : std::nullopt;
  const auto prefix = prefix_of(path);
  list_keys(*bucket_, prefix, Reach::all_levels, [&](const Listed& each) {
    const auto key = each.key.substr(prefix.size());
    if ((named != true && is_chunk_key(key, true)) ||
        (named != false && is_chunk_key(key, false)) || (!node && key == ".zattrs"))
      removals.remove(each.key);
    return true;
  });
}

bool PendingBucket::owes_summary(const std::string& group) const {
  return std::ranges::count(debts_, std::string(summary_note) + group) != 0;
}

void PendingBucket::owe_summary(const std::string& group) {
  auto notes = lease_.unfinished();
  paid_.insert(notes.emplace_back(std::string(summary_note) + group));
  if (!owes_summary(group)) lease_.set_unfinished(notes);
}

void PendingBucket::begin(const ExistingStore& old, const std::vector<std::string>& arrays,
                          const std::vector<std::string>& images, bool has_ranks) {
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
  auto notes = debts_;
  notes.insert(notes.end(), arrays.begin(), arrays.end());
  for (const auto& path : images) notes.push_back(std::string(image_note) + path);
  lease_.set_unfinished(notes);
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
  try {
    if (!step.text) remove_object(*bucket_, step.key);
    document.tag = step.text ? put_if(*bucket_, step.key, document.tag, *step.text) : "";
  } catch (const Error& error) {
    is_unsure_ = dynamic_cast<const Unanswered*>(&error) != nullptr ||
                 dynamic_cast<const Cancelled*>(&error) != nullptr;
    throw;
  }
  std::swap(document.text, step.text);
}

void PendingBucket::publish() {
  try {
    for (; taken_ < steps_.size(); ++taken_) take(steps_[taken_]);
  } catch (const Error&) {
    withdraw();
    throw;
  }
}

void PendingBucket::withdraw() noexcept {
  try {
    while (taken_ > 0 && !is_unsure_) take(steps_[--taken_]);
  } catch (const std::exception&) {
    return;  // Each array is still the old one or the new one.
  }
}

}  // namespace headrace::io::zarr
