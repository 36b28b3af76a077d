#include "io/formats/catalog.hpp"

#include "core/errors.hpp"
#include "graph/companions.hpp"
#include "io/arrays/memory.hpp"
#include "io/remote/url.hpp"

namespace headrace::io {
namespace {

bool is_coordinate(const DatasetInfo& info) {
  return info.dims.size() == 1 && info.path.substr(info.path.rfind('/') + 1) == info.dims[0];
}

/// The bounds of a coordinate's cells have its units and its calendar, unless they give their own.
void inherit_as_bounds(Stored& stored, std::string_view name, const Attributes& coordinate) {
  if (text_of(coordinate, "bounds") != name && text_of(coordinate, "climatology") != name) return;
  for (const auto* key : {"units", "calendar"}) {
    if (const auto found = coordinate.find(key); found != coordinate.end())
      stored.attributes.insert(*found);
  }
}

}  // namespace

std::string Catalog::label(const std::string& path) const {
  return printable(path == "/" ? file.string() : fmt::format("{}:{}", file.string(), path));
}

std::vector<DatasetInfo> Catalog::list() const {
  std::vector<DatasetInfo> all;
  for (const auto& path : paths()) {
    try {
      all.push_back(describe(path).value_or(DatasetInfo{path}));
    } catch (const InputError& error) {
      all.push_back({.path = path, .problem = error.what()});
    }
  }
  return all;
}

Candidates Catalog::candidates(std::vector<std::string> among) const {
  return {std::move(among), [this](const std::string& path) {
            try {
              return values(path).source != nullptr;
            } catch (const InputError&) {
              return false;
            }
          }};
}

std::string Catalog::only_numeric() const {
  std::vector<std::string> plain;
  std::vector<std::string> coordinates;
  std::vector<std::string> companions;
  const auto all = list();
  for (const auto& info : all) {
    std::ranges::copy(companion_paths(info), std::back_inserter(companions));
    if (info.type.empty() || find_dtype(info.type) || all.size() == 1)
      (is_coordinate(info) ? coordinates : plain).push_back(info.path);
  }
  drop_companions(plain, companions);
  const auto& found = plain.empty() ? coordinates : plain;
  if (found.empty()) fail<InputError>("{} holds no numeric dataset", label("/"));
  if (found.size() > 1) refuse_to_choose(file, candidates(found));
  return found[0];
}

/// It is in the array's own group, or else in the nearest above.
std::optional<DatasetInfo> Catalog::coordinate_for(const std::string& path,
                                                   const std::string& dimension,
                                                   std::int64_t length) const {
  if (!is_dimension_name(dimension)) return std::nullopt;
  for (auto group = path; !group.empty();) {
    group.resize(group.rfind('/'));
    if (auto info = describe(fmt::format("{}/{}", group, dimension)))
      return is_coordinate(*info) && info->shape == Shape{length} ? info : std::nullopt;
  }
  return std::nullopt;
}

Stored Catalog::open(OpenRequest& request) const {
  if (request.name.empty()) request.name = only_numeric();
  const auto path = plain_path(request.name);
  if (!describe(path)) {
    const auto all = about(label(path) + " is no array", [&] { return paths(); });
    const bool is_group = std::ranges::any_of(
        all, [&](const std::string& each) { return path == "/" || each.starts_with(path + '/'); });
    refuse_path(file, path, is_group, candidates(all));
  }
  auto stored = values(path);
  for (std::size_t axis = 0; axis < stored.shape.size(); ++axis) {
    auto& dimension = stored.dimensions[axis];
    try {
      const auto info = coordinate_for(path, dimension.name, stored.shape[axis]);
      if (!info) continue;
      inherit_as_bounds(stored, path.substr(path.rfind('/') + 1), info->attributes);
      if (find_dtype(info->type)) {
        auto coordinate = values(info->path);
        coordinate.dimensions = {{}};
        dimension.id = coordinate.id;
        dimension.coordinate = std::make_shared<const Stored>(std::move(coordinate));
      } else {
        dimension.texts = texts(info->path);
        const auto name = label(info->path);
        if (!dimension.texts)
          fail<InputError>("{} holds {} values, which are not read", name, printable(info->type));
        dimension.id = {stored.id.device, hash_of(std::as_bytes(std::span(name)), 0)};
      }
    } catch (const InputError& error) {
      dimension.warning =
          fmt::format("{}; so that axis of {} has no coordinate", error.what(), stored.label);
    }
  }
  return stored;
}

std::vector<std::string> companion_paths(const DatasetInfo& info) {
  auto paths = graph::companion_names(info.attributes);
  for (auto& path : paths)
    path = (std::filesystem::path(info.path).parent_path() / path).lexically_normal();
  return paths;
}

void drop_companions(std::vector<std::string>& paths, const std::vector<std::string>& companions) {
  // A file of weights for regridding stands for their matrix.
  const auto has = [&](const char* path) { return std::ranges::count(paths, path) != 0; };
  if (has("/S") && has("/row") && has("/col")) paths = {"/S"};
  if (has("/remap_matrix") && has("/src_address")) paths = {"/remap_matrix"};
  const std::set known(companions.begin(), companions.end());
  const auto is_companion = [&](const std::string& path) { return known.contains(path); };
  if (!std::ranges::all_of(paths, is_companion)) std::erase_if(paths, is_companion);
}

DatasetId id_of_place(const std::filesystem::path& place, std::uint64_t address) {
  if (is_url(place))
    return {~std::uint64_t{0}, hash_of(std::as_bytes(std::span(place.native())), 0), address};
  const auto stamp = Stamp::of(place);
  return stamp ? DatasetId{stamp->device, stamp->inode, address} : DatasetId();
}

Stored stored_in(const std::filesystem::path& file, std::shared_ptr<const Source> source,
                 std::uint64_t number) {
  Stored stored{source->layout().label, source->layout().shape, std::move(source)};
  stored.id = id_of_place(file, number);
  stored.datasets = {stored.id};
  stored.dimensions.resize(stored.shape.size());
  return stored;
}

void set_even_coordinate(Stored& stored, std::size_t axis, double start, double step,
                         const std::string& units) {
  if (stored.shape[axis] > MiB) return;
  const auto values = std::make_shared<std::vector<double>>(stored.shape[axis]);
  for (std::size_t i = 0; i < values->size(); ++i)
    (*values)[i] = start + step * static_cast<double>(i);
  auto& dimension = stored.dimensions[axis];
  const Shape shape{stored.shape[axis]};
  Stored coordinate{fmt::format("{} along {}", stored.label, printable(dimension.name)), shape,
                    std::make_shared<MemorySource>(std::as_bytes(std::span(*values)),
                                                   DType::float64, shape, values)};
  dimension.id = coordinate.id = {stored.id.device, stored.id.inode, stored.id.address + 1 + axis};
  coordinate.attributes.emplace("units", units);
  coordinate.dimensions.resize(1);
  dimension.coordinate = std::make_shared<const Stored>(std::move(coordinate));
}

}  // namespace headrace::io
