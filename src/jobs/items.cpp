#include "jobs/items.hpp"
#include "core/errors.hpp"

#include <fmt/format.h>

#include <charconv>
#include <headrace/headrace.hpp>

#include "io/formats/format.hpp"
#include "io/remote/url.hpp"
#include "jobs/outputs.hpp"
#include "jobs/specs.hpp"

namespace headrace::jobs {
namespace {

namespace fs = std::filesystem;

const std::vector<std::string> placeholders{"{path}", "{name}", "{stem}", "{dir}"};

enum class Wildcards : std::uint8_t { kept, escaped };

/// What is filled in is not looked at again.
std::string filled(std::string_view text, const fs::path& file, Wildcards wildcards) {
  const std::array<std::string, 4> values{file, file.filename(), file.stem(),
                                          file.has_parent_path() ? file.parent_path() : "."};
  std::string result;
  for (auto open = text.find('{'); open != std::string::npos; open = text.find('{')) {
    const auto close = text.find('}', open);
    if (close == std::string::npos) break;
    const auto word = text.substr(open, close + 1 - open);
    const auto known = std::ranges::find(placeholders, word);
    if (known == placeholders.end())
      fail<ProgramError>("{} is nothing that foreach fills in{}", printable(word),
                         nearest_or_all(word, placeholders));
    if (file.empty()) fail<ProgramError>("{} is filled in only in a job with foreach", word);
    result += text.substr(0, open);
    for (const char letter : values.at(known - placeholders.begin())) {
      const bool is_wild = wildcards == Wildcards::escaped &&
                           std::string_view("*?[").find(letter) != std::string::npos;
      result += is_wild ? fmt::format("[{}]", letter) : std::string{letter};
    }
    text.remove_prefix(close + 1);
  }
  return result.append(text);
}

/// A wildcard in the name of the item's file must not match other files.
std::string filled_place(const std::string& place, const fs::path& file, const fs::path& folder) {
  const auto plain = filled(place, file, Wildcards::kept);
  std::error_code absent;
  return exists(locate(plain, folder).file, absent) ? plain
                                                    : filled(place, file, Wildcards::escaped);
}

/// Gives every spelling of a path the same one. Each part of each path is asked after only once,
/// as on a cluster's file system every question is a trip to its server.
class CanonicalPaths {
 public:
  const fs::path& operator()(const fs::path& path) {
    if (const auto known = known_.find(path); known != known_.end()) return known->second;
    if (io::is_url(path)) return known_[path] = path;
    if (!path.has_relative_path()) return known_[path] = path.empty() ? fs::current_path() : path;
    const auto& folder = (*this)(path.parent_path());
    // It is known from here on, which ends a loop of links.
    auto& spelt = known_[path] = (folder / path.filename()).lexically_normal();
    std::error_code no_link;
    const auto target = read_symlink(spelt, no_link);
    if (!no_link) spelt = (*this)(folder / target);
    return spelt;
  }

 private:
  std::map<fs::path, fs::path> known_;
};

}  // namespace

Item item_for(const Job& job, const fs::path& file) {
  Item item{file, Request(job)};
  auto& request = item.request;
  request.trace = filled(request.trace, file, Wildcards::kept);
  for (auto& input : request.inputs)
    input = with_places(input, job.folder, [&](const std::string& place) {
      return filled_place(place, file, job.folder);
    });
  for (auto& output : request.outputs) output = filled(output, file, Wildcards::kept);
  return item;
}

bool has_placeholder(std::string_view text) {
  return std::ranges::any_of(
      placeholders, [&](const auto& each) { return text.find(each) != std::string::npos; });
}

std::vector<Item> items_of(const Job& job) {
  if (job.foreach.empty()) return {item_for(job, {})};
  std::vector<Item> items;
  CanonicalPaths canonical;
  std::set<fs::path> written;
  std::set<fs::path> taken;
  for (const auto& pattern : job.foreach) {
    const auto folder =
        fs::path(pattern).is_relative() && !io::is_url(pattern) ? (job.folder / "").native() : "";
    for (const auto& file : find_files(folder + pattern)) {
      if (!taken.insert(canonical(file.parent_path()) / file.filename()).second) continue;
      auto& item = items.emplace_back(item_for(job, file.native().substr(folder.size())));
      for (const auto& output : stored_variables(item.request)) {
        const auto& path = canonical(output.file);
        item.written.insert(path);
        if (path != canonical(file)) written.insert(path);
      }
    }
  }
  std::erase_if(items, [&](const Item& item) {
    return written.contains(canonical(io::place_in(job.folder, item.file)));
  });

  std::map<std::pair<fs::path, fs::path>, const Item*> writers;
  for (const auto& item : items) {
    for (const auto& output : stored_variables(item.request)) {
      const auto dataset =
          io::format_to_write(output.file).has_names ? plain_dataset(output.dataset) : "";
      const auto* first =
          writers.try_emplace({canonical(output.file), dataset}, &item).first->second;
      if (first == &item) continue;
      fail<ProgramError>(
          "{} and {} would both write {}; put {{stem}} or {{dir}} in the name of the output '{}'",
          printable(first->file.string()), printable(item.file.string()),
          printable(output.file.string()), printable(output.name));
    }
  }
  return items;
}

bool share_a_file(const std::vector<Item>& items) {
  std::set<fs::path> written;
  return std::ranges::any_of(items, [&](const Item& item) {
    return std::ranges::any_of(item.written,
                               [&](const fs::path& file) { return !written.insert(file).second; });
  });
}

void take_part(std::vector<Item>& items, const std::string& part) {
  std::size_t number = 0;
  std::size_t count = 0;
  const auto* end = part.data() + part.size();
  const auto slash = std::from_chars(part.data(), end, number);
  if (slash.ec != std::errc() || *slash.ptr != '/' ||
      std::from_chars(slash.ptr + 1, end, count).ptr != end || number >= count)
    fail<ProgramError>("--part takes I/N, with I from 0 to N - 1, not '{}'", printable(part));
  std::vector<Item> taken;
  for (std::size_t i = 0; i < items.size(); ++i) {
    if (i % count == number) taken.push_back(std::move(items[i]));
  }
  items = std::move(taken);
}

}  // namespace headrace::jobs
