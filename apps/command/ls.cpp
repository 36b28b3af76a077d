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

}  // namespace

void run_ls(const LsRequest& request) {
  const auto datasets = list_datasets(request.file);
  const auto groups =
      request.brief && !request.json ? std::vector<GroupInfo>() : list_groups(request.file);
  if (request.json) {
    Json object{{"datasets", Json::array()}, {"groups", Json::array()}};
    for (const auto& dataset : datasets) object["datasets"].push_back(dataset_json(dataset));
    for (const auto& group : groups) {
      auto& entry = object["groups"].emplace_back(
          Json{{"path", group.path}, {"attrs", attributes_json(group.attributes)}});
      if (!group.problem.empty()) entry["problem"] = group.problem;
    }
    return print_json(object);
  }
  std::vector<Row> rows{{{"dataset", "shape", "dtype", "chunks", "filters", "stored"}}};
  for (const auto& dataset : datasets) rows.push_back(dataset_row(dataset, request.brief));
  print_table(rows);
  for (const auto& group : groups) {
    if (const auto lines = attribute_lines(group.attributes); !lines.empty())
      fmt::print("\ngroup {}\n{}", printable(group.path), lines);
  }
  const auto warn = [](const auto& all) {
    for (const auto& each : all) {
      if (!each.problem.empty()) fmt::print(stderr, "headrace: warning: {}\n", each.problem);
    }
  };
  warn(datasets);
  warn(groups);
}

}  // namespace headrace::command
