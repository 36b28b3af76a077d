#include "io/commit/checkpoints.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <fstream>
#include <random>

#include "core/errors.hpp"
#include "io/commit/new_file.hpp"

namespace headrace::io {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view checkpoint_magic = "headrace checkpoint\n";
constexpr std::int64_t checkpoint_version = 2;
constexpr const char* checksums_key = "checksums";
constexpr std::string_view rank_prefix = "rank-";

/// Changes whenever the file cache is lost.
std::string boot_id() {
  std::string id;
  std::ifstream("/proc/sys/kernel/random/boot_id") >> id;
  return id;
}

bool is_of_a_rank(const fs::path& folder) {
  return folder.filename().native().starts_with(rank_prefix) && !folder.has_extension();
}

/// A link might lead anywhere.
std::vector<fs::path> resume_files_in(const fs::path& folder) {
  std::vector<fs::path> files;
  std::error_code absent;
  if (!fs::is_directory(fs::symlink_status(folder, absent))) return files;
  for (fs::directory_iterator entry(folder, absent), end; entry != end; entry.increment(absent)) {
    const auto ending = entry->path().extension();
    if (ending == ".checkpoint" || ending == ".synced" || ending == ".kept" || ending == ".part" ||
        is_of_a_rank(entry->path()))
      files.push_back(entry->path());
  }
  return files;
}

/// Only its owner may enter, as it holds data whose own file may be closed to others.
void make_resume_folder(const fs::path& folder) {
  if (is_of_a_rank(folder)) make_resume_folder(folder.parent_path());
  if (::mkdir(folder.c_str(), 0700) == 0 || errno == EEXIST) return;
  fail<ResourceError>("{}: cannot be created: {}", printable(folder.string()),
                      system_message(errno));
}

std::shared_ptr<File> reopen(const fs::path& path) {
  const int descriptor = ::open(path.c_str(), O_RDWR | O_CLOEXEC | O_NOFOLLOW);
  if (descriptor < 0)
    fail<ResourceError>("{}: {}", printable(path.string()), system_message(errno));
  return std::make_shared<File>(descriptor, printable(path.string()));
}

std::shared_ptr<File> create_anew(const fs::path& path, const File* like) {
  make_resume_folder(path.parent_path());
  return std::make_shared<File>(create_file(path, like, printable(path.string())));
}

void rename_checkpoint(const fs::path& from, const fs::path& to) {
  if (::rename(from.c_str(), to.c_str()) != 0)
    fail<ResourceError>("{}: cannot be written: {}", printable(to.string()), system_message(errno));
}

}  // namespace

fs::path resume_folder_of(const fs::path& file) {
  auto name = file.filename().string();
  if (name.size() > 200) name = name.substr(0, 200) + digest_of(name);
  return folder_of(file) / (name + ".headrace-resume");
}

fs::path folder_of_rank(const fs::path& folder, int rank) {
  return rank == 0 ? folder : folder / fmt::format("{}{}", rank_prefix, rank);
}

void remove_resume_folder(const fs::path& folder) noexcept {
  for (const auto& file : resume_files_in(folder)) {
    if (is_of_a_rank(file)) remove_resume_folder(file);
    ::unlink(file.c_str());
  }
  ::rmdir(folder.c_str());
}

std::string Checkpoints::Written::name() const {
  return fmt::format("{}.{}", number, synced ? "synced" : "checkpoint");
}

Checkpoints::Checkpoints(std::vector<fs::path> folders, std::string identity)
    : folders_(std::move(folders)), identity_(std::move(identity)) {
  for (const auto& folder : folders_) {
    std::error_code absent;
    const auto status = fs::symlink_status(folder, absent);
    if (fs::exists(status) &&
        (!fs::is_directory(status) || ::access(folder.c_str(), W_OK | R_OK) != 0))
      fail<ResourceError>("{} is in the way of this run's checkpoints", printable(folder.string()));
  }
}

Checkpoints::~Checkpoints() {
  if (listed().empty()) clear();
}

std::vector<Checkpoints::Written> Checkpoints::listed() const {
  std::vector<Written> found;
  for (const auto& file : resume_files_in(folders_[0])) {
    const Written each{std::strtoll(file.filename().c_str(), nullptr, 10),
                       file.extension() == ".synced"};
    if (each.name() == file.filename()) found.push_back(each);
  }
  std::ranges::sort(found, {}, &Written::number);
  return found;
}

Record* Checkpoints::load(const std::stop_token& stop) {
  std::string reason;
  // From the oldest, so that the one to fall back on is known too.
  for (auto& checkpoint : listed()) {
    try {
      open(checkpoint);
      written_.push_back(checkpoint);
    } catch (const Unsuitable& error) {
      reason = error.what();
    }
  }
  if (written_.empty() && !reason.empty()) throw Unsuitable(reason);
  if (written_.empty() || are_values_sound(stop)) {
    remove_unneeded();
    return loaded_ ? &*loaded_ : nullptr;
  }
  if (auto* earlier = fall_back(number() - 1, stop)) return earlier;
  throw Unsuitable("the values that it holds are damaged");
}

Record* Checkpoints::fall_back(std::int64_t most, const std::stop_token& stop) {
  for (; !written_.empty(); written_.pop_back()) {
    if (number() > most) continue;
    open(written_.back());
    if (!are_values_sound(stop)) continue;
    remove_unneeded();
    return &loaded_.value();
  }
  return nullptr;
}

void Checkpoints::open(Written& checkpoint) {
  const auto path = folders_[0] / checkpoint.name();
  const auto file = reopen(path);
  if (!Record::is_sealed(file)) throw Unsuitable("it is damaged");
  Record record(file, Record::Way::load);
  std::string magic(checkpoint_magic);
  std::int64_t version = 0;
  record.bytes(std::as_writable_bytes(std::span(magic)));
  record.number(version);
  if (magic != checkpoint_magic || version < 1 || version > checkpoint_version) {
    fail<ResourceError>("{} has the format {}, and needs a later Headrace; remove {} to start anew",
                        printable(path.string()), version, printable(folders_[0].string()));
  }
  format_ = version;
  std::string identity;
  std::string boot;
  record.list(identity);
  record.list(boot);
  if (identity != identity_) throw Unsuitable("it is of another program, or of other inputs");
  if (!checkpoint.synced && (boot.empty() || boot != boot_id()))
    throw Unsuitable("it was not yet on the disk when its host went away");

  std::map<std::string, ResumableFile> files;
  std::size_t count = 0;
  for (record.number(count); count > 0; --count) {
    std::string key;
    std::string name;
    std::int64_t bytes = 0;
    record.list(key);
    record.list(name);
    record.number(bytes);
    const auto folder = std::ranges::find_if(folders_, [&](const fs::path& each) {
      const auto stamp = Stamp::of(each / name);
      return stamp && stamp->bytes >= bytes;
    });
    if (folder == folders_.end() || name.find('/') != std::string::npos)
      throw Unsuitable("a file that it needs is missing or cut short");
    auto& kept = files[key] = {*folder / name, reopen(*folder / name)};
    record.list(kept.places);
    checkpoint.files.insert(kept.path);
  }
  files_ = std::move(files);
  loaded_.emplace(std::move(record));
}

bool Checkpoints::are_values_sound(const std::stop_token& stop) {
  if (!has(checksums_key)) return true;  // 0.1.0 kept none.
  const auto& list = files_.at(checksums_key).file;
  if (!Record::is_sealed(list)) return false;
  Record record(list, Record::Way::load);
  return std::ranges::all_of(files_, [&](const auto& entry) {
    entry.second.checksums->transfer(record);
    return entry.second.checksums->hold_for(*entry.second.file, stop);
  });
}

void Checkpoints::save_checksums() {
  retire(checksums_key);
  Record record(file(checksums_key, folders_[0]).file, Record::Way::save);
  for (const auto& entry : files_) entry.second.checksums->transfer(record);
  record.seal();
}

ResumableFile& Checkpoints::file(const std::string& key, const fs::path& folder, const File* like) {
  if (has(key)) return files_.at(key);
  std::random_device random;
  const auto path = folder / fmt::format("{:08x}{:08x}.kept", random(), random());
  return files_[key] = {path, create_anew(path, like)};
}

void Checkpoints::write(const std::function<void(Record&)>& contents) {
  Written checkpoint{number() + 1};
  save_checksums();
  const auto part = folders_[0] / "next.part";
  const auto file = create_anew(part, nullptr);
  Record record(file, Record::Way::save);
  std::string magic(checkpoint_magic);
  auto version = checkpoint_version;
  auto boot = boot_id();
  auto count = files_.size();
  record.bytes(std::as_writable_bytes(std::span(magic)));
  record.number(version);
  record.list(identity_);
  record.list(boot);
  record.number(count);
  for (auto& entry : files_) {
    auto& kept = entry.second;
    auto key = entry.first;
    auto name = kept.path.filename().string();
    auto bytes = kept.file->status().st_size;
    record.list(key);
    record.list(name);
    record.number(bytes);
    record.list(kept.places);
    checkpoint.files.insert(kept.path);
  }
  contents(record);
  record.seal();
  file->close();
  rename_checkpoint(part, folders_[0] / checkpoint.name());
  written_.push_back(std::move(checkpoint));
  remove_unneeded();
}

void Checkpoints::sync_files() const {
  for (const auto& entry : files_) entry.second.file->sync();
}

void Checkpoints::sync_latest() {
  if (written_.back().synced) return;
  sync_files();
  auto synced = written_.back();
  synced.synced = true;
  const auto quick = folders_[0] / written_.back().name();
  reopen(quick)->sync();
  for (const auto& folder : folders_) {
    for (const auto& each : {folder, folder_of(folder)})
      sync_folder(each, printable(each.string()));
  }
  rename_checkpoint(quick, folders_[0] / synced.name());
  sync_folder(folders_[0], printable(folders_[0].string()));
  written_.back() = synced;
}

void Checkpoints::forget_earlier() {
  written_ = {written_.back()};
  remove_unneeded();
}

void Checkpoints::remove_unneeded() {
  std::set<fs::path> needed;
  for (const auto& entry : files_) needed.insert(entry.second.path);
  std::vector<Written> staying;
  for (auto each = written_.rbegin(); each != written_.rend(); ++each) {
    if (staying.size() >= 2 && (!each->synced || std::ranges::any_of(staying, &Written::synced)))
      continue;
    staying.insert(staying.begin(), *each);
    needed.insert(folders_[0] / each->name());
    needed.insert(each->files.begin(), each->files.end());
  }
  written_ = std::move(staying);
  for (const auto& folder : folders_) {
    for (const auto& file : resume_files_in(folder)) {
      if (!needed.contains(file) && !is_of_a_rank(file)) ::unlink(file.c_str());
    }
  }
}

void Checkpoints::clear() noexcept {
  loaded_.reset();
  written_.clear();
  files_.clear();
  for (const auto& folder : folders_) remove_resume_folder(folder);
}

}  // namespace headrace::io
