#include "jobs/specs.hpp"
#include "core/errors.hpp"
#include "io/formats/format.hpp"
#include "io/store/tree.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <headrace/headrace.hpp>
#include "io/remote/url.hpp"
#include "jobs/json.hpp"

namespace headrace::jobs {
namespace {

constexpr auto npos = std::string::npos;

/// A query may hold colons, and even other URLs.
std::size_t end_of_url(const std::string& text) {
  const auto path = std::min(text.find_first_of("/?", text.find("://") + 3), text.size());
  for (auto mark = text.rfind(":/"); mark > path; mark = text.rfind(":/", mark - 1)) {
    if (text.compare(mark, 3, "://") == 0) continue;
    if (!io::is_s3(text) && text.find('?', mark) != npos)
      throw ProgramError(
          "a dataset comes after its URL's query, as in https://host/run.h5?key=value:/frames");
    return mark;
  }
  if (text.compare(path - 1, 2, ":/") == 0) return path - 1;
  const auto colon = text.rfind(':');
  const bool has_query = !io::is_s3(text) && text.find('?') != npos;
  const bool ends_a_name = io::format_named_by(text.substr(0, colon)) != nullptr ||
                           io::format_described_by(text.substr(colon)) != nullptr;
  return colon > path && !has_query && ends_a_name ? colon : text.size();
}

std::size_t end_of_file(const std::string& text, const std::filesystem::path& folder) {
  if (io::is_url(text)) return end_of_url(text);
  std::error_code absent;
  for (auto end = text.size(); end != npos && end > 0; end = text.rfind(':', end - 1)) {
    const auto path = folder / text.substr(0, end);
    if (is_regular_file(path, absent) || io::is_array_folder(path)) return end;
  }
  if (const auto mark = text.find("://"); mark != npos && text.find_first_of("/.") == mark + 1)
    fail<ProgramError>("{}:// is not known; a URL starts with s3://, https:// or http://",
                       printable(text.substr(0, mark)));
  const auto marked = text.rfind(":/");
  const auto colon = marked != npos ? marked : text.rfind(':');
  const bool in_a_path = colon != npos && io::format_named_by(text) != nullptr &&
                         io::format_named_by(text.substr(0, colon)) == nullptr;
  return colon == npos || in_a_path ? text.size() : colon;
}

/// Commas part a list only if each part names a file, and the whole does not.
std::vector<std::string> places_in(const std::string& text, const std::filesystem::path& folder) {
  if (const auto list = text.starts_with("[\"") ? Json::parse(text, nullptr, false) : Json();
      list.is_array() && std::all_of(list.begin(), list.end(), std::mem_fn(&Json::is_string)))
    return list.get<std::vector<std::string>>();
  if (text.find(',') == npos) return {text};
  std::error_code absent;
  const auto whole = locate(text, folder).file;
  const auto parts = split_list(text);
  const auto names_a_file = [&](const std::string& part) {
    const auto file = locate(part, folder).file;
    return !part.empty() && (io::format_named_by(file) != nullptr || is_regular_file(file, absent));
  };
  const bool is_one =
      whole.native().find(',', folder.native().size()) != npos && exists(whole, absent);
  return !is_one && std::ranges::all_of(parts, names_a_file) ? parts : std::vector{text};
}

std::pair<std::string, std::string> split_input(const std::string& input) {
  return split_binding(input, front_end() == FrontEnd::command ? "-i" : "an input", dataset_form);
}

}  // namespace

std::string list_of_places(const std::vector<std::string>& places) {
  return places.size() == 1 ? places[0]
                            : Json(places).dump(-1, ' ', false, Json::error_handler_t::replace);
}

std::vector<Location> locations_of(const std::string& input, const std::filesystem::path& folder) {
  const auto [name, text] = split_input(input);
  std::vector<Location> locations;
  std::string dataset;
  for (const auto& place : places_in(text, folder)) {
    const auto& own = locations.emplace_back(locate(place, folder)).dataset;
    if (!own.empty() && !dataset.empty() && plain_dataset(own) != plain_dataset(dataset))
      fail<ProgramError>("the files of '{}' must name one dataset, not both {} and {}",
                         printable(name), printable(dataset), printable(own));
    if (!own.empty()) dataset = own;
  }
  for (auto& location : locations) location.dataset = dataset;
  return locations;
}

std::string with_places(const std::string& input, const std::filesystem::path& folder,
                        const std::function<std::string(const std::string&)>& change) {
  const auto [name, text] = split_input(input);
  auto places = places_in(text, folder);
  std::ranges::transform(places, places.begin(), change);
  return name + '=' + list_of_places(places);
}

std::vector<std::string> split_list(std::string_view text) {
  if ((text.starts_with('(') && text.ends_with(')')) ||
      (text.starts_with('[') && text.ends_with(']'))) {
    text = text.substr(1, text.size() - 2);
    if (text.ends_with(',')) text.remove_suffix(1);  // As in Python's (5,).
  }
  std::vector<std::string> items;
  for (std::size_t start = 0, end = 0; end != npos; start = end + 1) {
    end = text.find(',', start);
    auto& item = items.emplace_back(text.substr(start, end - start));
    item.erase(item.find_last_not_of(' ') + 1).erase(0, item.find_first_not_of(' '));
  }
  return items;
}

std::pair<std::string, std::string> split_binding(const std::string& text, std::string_view flag,
                                                  std::string_view form) {
  if (io::is_url(text))
    fail<ProgramError>("{} takes {}, so put a name and '=' before the URL", in_own_words(flag),
                       form);
  const auto sign = text.find('=');
  if (sign == npos || sign == 0 || sign + 1 == text.size()) {
    fail<ProgramError>("{} takes {}, not '{}'", in_own_words(flag), form, printable(text));
  }
  return {text.substr(0, sign), text.substr(sign + 1)};
}

Shape parse_chunks(const std::string& text) {
  Shape chunks;
  for (const auto& item : split_list(text)) {
    const auto* end = item.data() + item.size();
    if (const auto parsed = std::from_chars(item.data(), end, chunks.emplace_back());
        parsed.ec != std::errc() || parsed.ptr != end)
      fail<ProgramError>("chunks are lengths such as 1,256,256, not '{}'", printable(text));
  }
  return chunks;
}

std::string with_home(std::string path) {
  if (const char* home = std::getenv("HOME"); home != nullptr && path.starts_with("~/"))
    path.replace(0, 1, home);
  return path;
}

std::filesystem::path plain_dataset(const std::string& dataset) {
  return ("/" / std::filesystem::path(dataset)).lexically_normal();
}

std::string nearest_or_all(std::string_view name, const std::vector<std::string>& names) {
  const auto hint = did_you_mean(name, names);
  return hint.empty() ? fmt::format("; there are {}", fmt::join(names, ", ")) : hint;
}

}  // namespace headrace::jobs

headrace::Location headrace::locate(std::string text, const std::filesystem::path& folder) {
  text = jobs::with_home(std::move(text));  // Not every shell expands a tilde after NAME=.
  const auto end = jobs::end_of_file(text, folder);
  return {io::without_last_slashes(io::place_in(folder, io::without_secrets(text.substr(0, end)))),
          end == text.size() ? "" : text.substr(end + 1)};
}
