#include "io/store/glob.hpp"

#include <glob.h>

#include <algorithm>
#include <memory>

#include "core/errors.hpp"
#include "io/commit/shard_folders.hpp"
#include "io/store/tree.hpp"

namespace headrace::io {
namespace {

namespace fs = std::filesystem;

/// Takes a run of digits from the front, and returns it without its leading zeros.
std::string_view take_number(std::string_view& text) {
  auto digits = text.substr(0, text.find_first_not_of("0123456789"));
  text.remove_prefix(digits.size());
  return digits.substr(std::min(digits.find_first_not_of('0'), digits.size()));
}

bool starts_with_digit(std::string_view text) { return text[0] >= '0' && text[0] <= '9'; }

/// A folder that cannot be read may hold files, which must not go missing in silence.
int stops_at(const char* /*folder*/, int code) { return code != ENOENT && code != ENOTDIR ? 1 : 0; }

/// For glob(3). Leading folders that exist stand for themselves, whatever is in their names.
std::string escaped(const fs::path& pattern) {
  std::error_code absent;
  auto folder = pattern.parent_path();
  while (folder.has_relative_path() && !fs::is_directory(folder, absent))
    folder = folder.parent_path();
  const auto rest = pattern.native().substr(folder.native().size());
  if (rest.find("**") != std::string::npos) {
    fail<ProgramError>("{}: '**' is not supported; write '*/' for each level of folders",
                       printable(pattern.string()));
  }
  std::string text;
  for (const char letter : folder.native()) {
    if (std::string_view("*?[\\").find(letter) != std::string_view::npos) text += '\\';
    text += letter;
  }
  return text + rest;
}

}  // namespace

bool in_natural_order(std::string_view a, std::string_view b) {
  const bool as_text = a < b;
  while (!a.empty() && !b.empty()) {
    if (starts_with_digit(a) && starts_with_digit(b)) {
      const auto [x, y] = std::pair(take_number(a), take_number(b));
      if (x != y) return std::pair(x.size(), x) < std::pair(y.size(), y);
    } else if (a[0] != b[0]) {
      return a < b;
    } else {
      a.remove_prefix(1);
      b.remove_prefix(1);
    }
  }
  return a.empty() && b.empty() ? as_text : a.empty();
}

std::vector<fs::path> expand_glob(const fs::path& pattern, const std::vector<fs::path>& except) {
  std::error_code absent;
  if (pattern.native().find_first_of("*?[") == std::string::npos ||
      fs::exists(fs::symlink_status(pattern, absent)))
    return {pattern};
  const auto name = printable(pattern.string());
  glob_t matches{};
  const int status = ::glob(escaped(pattern).c_str(), GLOB_NOSORT | GLOB_MARK, stops_at, &matches);
  const std::unique_ptr<glob_t, void (*)(glob_t*)> owner(&matches, ::globfree);
  if (status == GLOB_NOSPACE) throw std::bad_alloc();
  if (status == GLOB_ABORTED) fail<InputError>("{}: a folder that it matches cannot be read", name);
  std::vector<fs::path> files(matches.gl_pathv, matches.gl_pathv + matches.gl_pathc);
  std::erase_if(
      files, [](const fs::path& file) { return !file.has_filename() && !is_array_folder(file); });
  std::ranges::transform(files, files.begin(), without_last_slashes);
  std::erase_if(files, [&](const fs::path& file) {
    return std::ranges::any_of(except, [&](const fs::path& other) {
      const auto folder = file.parent_path();
      return fs::equivalent(file, other, absent) ||
             (is_shard_folder_of(other, folder.filename().native()) &&
              fs::equivalent(folder_of(folder), folder_of(other), absent));
    });
  });
  if (files.empty())
    fail<InputError>("no file matches {}{}", name,
                     status == 0 && !except.empty() ? " but this run's outputs" : "");
  std::ranges::sort(files, in_natural_order, &fs::path::native);
  return files;
}

}  // namespace headrace::io
