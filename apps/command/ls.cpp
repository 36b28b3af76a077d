#include "ls.hpp"

#include <fmt/ranges.h>

#include <headrace/headrace.hpp>

#include "json.hpp"
#include "table.hpp"

namespace headrace::command {
namespace {

/// Without those that only tie dimensions together.
Json attributes_json(const Attributes& attributes) {
  auto object = Json::object();
  const auto kind = attributes.find("CLASS");
  const bool is_scale = kind != attributes.end() && kind->second.text() != nullptr &&
                        *kind->second.text() == "DIMENSION_SCALE";
  for (const auto& entry : attributes) {
    const auto& name = entry.first;
    if (name.starts_with("_Netcdf4") || name == "DIMENSION_LABELS" ||
        (is_scale && (name == "CLASS" || name == "NAME")))
      continue;
    object[name] = Json::parse(to_json(entry.second));
  }
  return object;
}

Json dataset_json(const DatasetInfo& dataset) {
  Json object{{"path", dataset.path}};
  const auto or_null = [](const auto& list) { return list.empty() ? Json() : Json(list); };
  if (!dataset.type.empty()) {
    object.update({{"shape", dataset.shape ? Json(*dataset.shape) : Json()},
                   {"dtype", dataset.type},
                   {"chunks", or_null(dataset.chunks)},
                   {"filters", dataset.filters},
                   {"stored_bytes", dataset.stored_bytes},
                   {"virtual", dataset.is_virtual},
                   {"members", or_null(dataset.members)},
                   {"dims", or_null(dataset.dims)},
                   {"attrs", attributes_json(dataset.attributes)}});
  }
  if (!dataset.shards.empty()) object["shards"] = dataset.shards;
  if (!dataset.problem.empty()) object["problem"] = dataset.problem;
  return object;
}

std::string attribute_lines(const Attributes& attributes) {
  constexpr std::size_t longest = 100;
  std::string lines;
  const auto object = attributes_json(attributes);
  for (const auto& [name, value] : object.items()) {
    auto text = (value.is_array() && value.size() == 1 ? value[0] : value)
                    .dump(-1, ' ', false, Json::error_handler_t::replace);
    if (text.size() > longest) {
      auto end = longest;
      while ((text[end] & 0xc0) == 0x80) --end;
      text = text.substr(0, end) + "...";
    }
    lines += fmt::format("    {} = {}\n", printable(name), printable(text));
  }
  return lines;
}

Row dataset_row(const DatasetInfo& dataset, bool brief) {
  if (dataset.type.empty()) return {{printable(dataset.path), "?", "?", "?", "?", "?"}};
  Row row{{printable(dataset.path), dataset.shape ? to_string(*dataset.shape) : "null",
           dataset.type, dataset.chunks.empty() ? "-" : to_string(dataset.chunks),
           dataset.filters.empty() ? "-" : fmt::format("{}", fmt::join(dataset.filters, ", ")),
           dataset.is_virtual          ? "virtual"
           : dataset.stored_bytes == 0 ? "-"
                                       : format_bytes(dataset.stored_bytes)}};
  if (brief) return row;
  for (const auto& [label, names] :
       {std::pair("dims", &dataset.dims), {"members", &dataset.members}}) {
    if (!names->empty())
      row.below += printable(fmt::format("    {}: {}", label, fmt::join(*names, ", "))) + '\n';
  }
  if (!dataset.shards.empty())
    row.below += fmt::format("    shards: {}\n", to_string(dataset.shards));
  row.below += attribute_lines(dataset.attributes);
  return row;
}

std::size_t level_of(const std::string& path) {
  return path == "/" ? 0 : std::ranges::count(path, '/');
}

void print_listing_json(const Listing& listing) {
  Json object{{"datasets", Json::array()}, {"groups", Json::array()}};
  for (const auto& dataset : listing.datasets) object["datasets"].push_back(dataset_json(dataset));
  for (const auto& group : listing.groups) {
    auto& entry = object["groups"].emplace_back(
        Json{{"path", group.path}, {"attrs", attributes_json(group.attributes)}});
    if (!group.problem.empty()) entry["problem"] = group.problem;
  }
  print_json(object);
}

/// A group whose members are too deep to be shown gets a row.
void print_rows(const Listing& listing, const LsRequest& request) {
  std::vector<Row> rows{{{"dataset", "shape", "dtype", "chunks", "filters", "stored"}}};
  for (const auto& dataset : listing.datasets) rows.push_back(dataset_row(dataset, request.brief));
  for (const auto& group : listing.groups) {
    if (request.depth > 0 &&
        level_of(group.path) == level_of(listing.groups[0].path) + request.depth)
      rows.push_back({{printable(group.path) + '/', "-", "group", "-", "-", "-"}});
  }
  print_table(rows);
  for (const auto& group : listing.groups) {
    if (const auto lines = attribute_lines(group.attributes); !request.brief && !lines.empty())
      fmt::print("\ngroup {}\n{}", printable(group.path), lines);
  }
}

/// What follows each path's name. Their order is that of a walk through the tree.
using Notes = std::map<std::filesystem::path, std::string>;

Notes notes_of(const Listing& listing) {
  Notes notes;
  for (const auto& group : listing.groups) {
    const auto kind = group.attributes.find("NX_class");
    const auto* text = kind != group.attributes.end() ? kind->second.text() : nullptr;
    notes[group.path] =
        (group.path == "/" ? "" : "/") + (text != nullptr ? "  " + printable(*text) : "");
  }
  for (const auto& dataset : listing.datasets) {
    const auto cells = dataset_row(dataset, true).cells;
    notes[dataset.path] = dataset.type.empty() ? "  ?" : fmt::format("  {} {}", cells[2], cells[1]);
  }
  return notes;
}

void print_tree(const Notes& notes) {
  std::map<std::filesystem::path, std::filesystem::path> last_members;
  for (const auto& entry : notes) last_members[entry.first.parent_path()] = entry.first;
  std::map<std::filesystem::path, std::string> margins;
  for (const auto& [path, note] : notes) {
    const auto above = margins.find(path.parent_path());
    const bool is_top = above == margins.end();
    const bool is_last = last_members[path.parent_path()] == path;
    fmt::print("{}{}{}\n", is_top ? "" : above->second + (is_last ? "└── " : "├── "),
               printable((is_top ? path : path.filename()).native()), note);
    margins[path] = is_top ? "" : above->second + (is_last ? "    " : "│   ");
  }
}

void warn_of_problems(const Listing& listing) {
  constexpr std::size_t most = 3;
  std::vector<std::string> problems;
  for (const auto& each : listing.datasets) problems.push_back(each.problem);
  for (const auto& each : listing.groups) problems.push_back(each.problem);
  std::erase(problems, "");
  if (problems.size() > most + 1) {
    problems[most] = fmt::format(
        "{} more cannot be read in full; to see why, list one by its path, or give --json",
        problems.size() - most);
    problems.resize(most + 1);
  }
  std::fflush(stdout);
  for (const auto& problem : problems) fmt::print(stderr, "headrace: warning: {}\n", problem);
}

}  // namespace

void run_ls(const LsRequest& request) {
  const auto place = locate(request.file);
  const auto listing = list_part(place.file, place.dataset, request.depth);
  if (request.json) return print_listing_json(listing);
  request.tree ? print_tree(notes_of(listing)) : print_rows(listing, request);
  warn_of_problems(listing);
}

}  // namespace headrace::command
