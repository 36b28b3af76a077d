#include "io/commit/journal.hpp"

#include <fcntl.h>
#include <fmt/ranges.h>
#include <unistd.h>

#include <charconv>
#include <sstream>

#include "core/errors.hpp"

namespace headrace::io {
namespace {

constexpr std::string_view journal_name = "journal-1";
constexpr std::string_view result_suffix = ".result";
/// Seconds of work for each that is spent on a commit.
constexpr int work_per_commit = 10;

File open_in_journal(const std::filesystem::path& path, int flags) {
  const int descriptor = ::open(path.c_str(), flags | O_CLOEXEC | O_NOFOLLOW, 0600);
  if (descriptor < 0)
    fail<ResourceError>("{}: cannot keep a loop's results: {}", printable(path.string()),
                        system_message(errno));
  return {descriptor, printable(path.string())};
}

/// It goes by its key, so that the runs which read it have the same keys in a later process.
class JournalArray final : public Source {
 public:
  JournalArray(std::string key, Layout layout, std::shared_ptr<const Source> values)
      : key_(std::move(key)), layout_(std::move(layout)), values_(std::move(values)) {}

  const Layout& layout() const override { return layout_; }
  void identify(Digest& digest) const override { digest.add(key_); }
  void check_unchanged() const override {
    if (!values_) throw Journal::Gone("a result that it needs was not kept");
  }
  std::int64_t read(const Region& region, std::byte* to, std::span<std::byte> spare,
                    Route route) const override {
    check_unchanged();
    return values_->read(region, to, spare, route);
  }

 private:
  std::string key_;
  Layout layout_;
  std::shared_ptr<const Source> values_;
};

std::vector<std::byte> from_hexadecimal(std::string_view digits) {
  std::vector<std::byte> bytes(digits.size() / 2);
  for (std::size_t i = 0; i < bytes.size(); ++i)
    std::from_chars(&digits[2 * i], &digits[2 * i] + 2, reinterpret_cast<unsigned char&>(bytes[i]),
                    16);
  return bytes;
}

}  // namespace

std::unique_ptr<Journal> Journal::open(const std::filesystem::path& folder) {
  std::error_code reported_below;
  create_directory(folder, reported_below);
  auto file = open_in_journal(folder / journal_name, O_RDWR | O_CREAT);
  if (try_lock(file.descriptor(), Sharing::exclusive) == Locking::refused) return nullptr;
  return std::unique_ptr<Journal>(new Journal(folder, std::move(file)));
}

void Journal::remove(const std::filesystem::path& folder) {
  std::error_code ignored;
  const auto journal = exists(folder / journal_name, ignored) ? open(folder) : nullptr;
  if (!journal) return;
  std::filesystem::remove(folder / journal_name, ignored);
  for (const auto& entry : journal->files_) std::filesystem::remove(folder / entry.first, ignored);
  std::filesystem::remove(folder, ignored);
}

Journal::Journal(std::filesystem::path folder, File file)
    : folder_(std::move(folder)), file_(std::move(file)) {
  std::string text(file_.status().st_size, '\0');
  file_.read(0, std::as_writable_bytes(std::span(text)));
  for (std::string_view rest = text;;) {
    const auto batch = rest.substr(0, rest.find('='));
    const auto seal = fmt::format("={}\n", digest_of(batch));
    if (!rest.substr(batch.size()).starts_with(seal)) break;
    rest.remove_prefix(batch.size() + seal.size());
    end_ = std::ssize(text) - std::ssize(rest);
    std::istringstream lines{std::string(batch)};
    for (std::string key, digits; std::getline(lines, key, ' ') && std::getline(lines, digits);)
      entries_[key] = from_hexadecimal(digits);
  }
  for (const auto& entry : std::filesystem::directory_iterator(folder_)) {
    if (entry.path().extension() == result_suffix)
      files_[entry.path().filename()].is_committed = entries_.contains(entry.path().stem());
  }
}

const std::vector<std::byte>* Journal::find(const std::string& key) const {
  const auto found = entries_.find(key);
  return found != entries_.end() ? &found->second : nullptr;
}

std::pair<std::shared_ptr<const Source>, std::shared_ptr<Sink>> Journal::array(
    const std::string& key, const Layout& layout) {
  const auto name = key + std::string(result_suffix);
  const auto bytes = byte_count(layout.shape, layout.dtype);
  auto file = files_.contains(name) ? files_[name].file.lock() : nullptr;
  const auto stamp = Stamp::of(folder_ / name);
  if (!file && (!entries_.contains(key) || (stamp && stamp->bytes == bytes))) {
    if (!stamp) require_space(folder_, bytes, "a loop's results");
    files_[name].file = file =
        std::make_shared<File>(open_in_journal(folder_ / name, O_RDWR | O_CREAT));
  }
  const auto values = file ? std::make_shared<ScratchArray>(file, layout) : nullptr;
  return {std::make_shared<JournalArray>(key, layout, values), values};
}

void Journal::add(const std::string& key, std::span<const std::byte> bytes) {
  entries_[key].assign(bytes.begin(), bytes.end());
  const std::span numbers(reinterpret_cast<const unsigned char*>(bytes.data()), bytes.size());
  pending_ += fmt::format("{} {:02x}\n", key, fmt::join(numbers, ""));
}

void Journal::tidy(bool now) {
  if (const auto start = Clock::now(); !pending_.empty() && (now || start >= due_)) {
    for (auto& [name, large] : files_) {
      const auto file = large.file.lock();
      if (file && !large.is_committed) file->sync();
      large.is_committed = file != nullptr;
    }
    open_in_journal(folder_, O_RDONLY).sync();
    const auto batch = fmt::format("{}={}\n", pending_, digest_of(pending_));
    file_.write(end_, std::as_bytes(std::span(batch)));
    file_.sync();
    end_ += std::ssize(batch);
    pending_.clear();
    due_ = Clock::now() + std::max<Clock::duration>(std::chrono::seconds(1),
                                                    work_per_commit * (Clock::now() - start));
  }
  std::erase_if(files_, [&](const auto& entry) {
    const bool is_needed = entry.second.is_committed || !entry.second.file.expired();
    if (!is_needed) ::unlink((folder_ / entry.first).c_str());
    return !is_needed;
  });
}

}  // namespace headrace::io
