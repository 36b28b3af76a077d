#include "io/formats/hdf5/listing.hpp"

#include <algorithm>

#include "io/formats/catalog.hpp"
#include "io/formats/hdf5/attributes.hpp"
#include "io/formats/hdf5/netcdf.hpp"
#include "io/formats/hdf5/read/readers.hpp"
#include "io/formats/hdf5/scales.hpp"
#include "io/formats/results/attributes.hpp"

namespace headrace::io::hdf5 {
namespace {

/// netCDF does not count a bare dimension among its variables.
bool holds_nothing(hid_t dataset) {
  try {
    return is_bare_dimension(scale_attributes(dataset, {}));
  } catch (const InputError&) {
    return false;
  }
}

/// Links to datasets count, and so does whatever cannot be opened, since it may be one.
bool counts_as_dataset(const Handle& object) {
  return !object.valid() || (H5Iget_type(object) == H5I_DATASET && !holds_nothing(object));
}

std::vector<std::string> dataset_paths(hid_t file) {
  std::vector<std::string> paths;
  for_each_link(file, printable(file_of(file).string()),
                [&](const std::string& path, const Handle& object) {
                  if (counts_as_dataset(object)) paths.push_back(variable_path(path));
                });
  std::ranges::stable_sort(paths, {},
                           [](const std::string& path) { return std::filesystem::path(path); });
  return paths;
}

DatasetInfo describe(hid_t file, const std::string& path, DimensionLengths& lengths) {
  DatasetInfo info{.path = path};
  try {
    const Request request{std::make_shared<const Dataset>(file, dataset_path(file, path))};
    const auto& dataset = *request.dataset;
    const auto field = request.field();
    info = {.path = path,
            .type = field.type_name,
            .shape = dataset.shape ? std::optional(request.shape(field)) : std::nullopt,
            .chunks = dataset.chunks,
            .filters = dataset.pipeline.names(),
            .stored_bytes = H5Dget_storage_size(dataset.id),
            .is_virtual = dataset.layout == H5D_VIRTUAL,
            .members = field.dtype ? std::vector<std::string>() : field.members};
    for (std::size_t axis = 0; axis < dataset.chunks.size(); ++axis) {
      if (is_unlimited(dataset, axis)) info.unlimited.push_back(axis);
    }
    info.attributes = read_attributes(dataset.id, dataset.label);
    if (info.shape && is_netcdf_variable(dataset))
      std::ranges::copy(lengths.shape_of(dataset), info.shape->begin());
    for (const auto& axis : named_axes(dataset, info.attributes)) info.dims.push_back(axis.name);
    if (std::ranges::all_of(info.dims, &std::string::empty)) info.dims.clear();
  } catch (const InputError& error) {
    info.problem = error.what();
  }
  return info;
}

void add_if_group(std::vector<GroupInfo>& list, const std::filesystem::path& file,
                  const std::string& path, const Handle& object) {
  if (!object.valid() || H5Iget_type(object) != H5I_GROUP) return;
  auto& group = list.emplace_back(GroupInfo{path});
  try {
    group.attributes = read_attributes(object, label_of(file, path));
  } catch (const InputError& error) {
    group.problem = error.what();
  }
}

Candidates candidates(hid_t file, std::vector<std::string> among) {
  return {std::move(among), [file](const std::string& path) {
            try {
              const Request request{std::make_shared<const Dataset>(file, dataset_path(file, path)),
                                    {},
                                    Retention::cached};
              return !request.field().members.empty() || open_source(request) != nullptr;
            } catch (const InputError&) {
              return false;
            }
          }};
}

}  // namespace

std::vector<DatasetInfo> list_datasets(const std::filesystem::path& file) {
  const Lock lock;
  const auto id = open_file(file);
  std::vector<DatasetInfo> list;
  DimensionLengths lengths;
  for (const auto& path : dataset_paths(id)) list.push_back(describe(id, path, lengths));
  return list;
}

Attributes root_attributes(const std::filesystem::path& file) {
  const Lock lock;
  const auto id = open_file(file);
  auto attributes = read_attributes(Handle(H5Oopen(id, "/", H5P_DEFAULT)), label_of(file, "/"));
  // Those of NeXus describe the file's own structure.
  return attributes.contains("NX_class") || attributes.contains("default") ? Attributes()
                                                                           : attributes;
}

std::vector<GroupInfo> list_groups(const std::filesystem::path& file) {
  const Lock lock;
  const auto id = open_file(file);
  std::vector<GroupInfo> list;
  const auto add = std::bind_front(add_if_group, std::ref(list), file);
  add("/", Handle(H5Oopen(id, "/", H5P_DEFAULT)));
  for_each_link(id, printable(file.string()), add);
  return list;
}

Listing list_part(const std::filesystem::path& file, const Subtree& part) {
  const Lock lock;
  const auto id = open_file(file);
  Listing listing;
  DimensionLengths lengths;
  const auto add = [&](const std::string& path, const Handle& object) {
    if (!part.holds(variable_path(path))) return;
    if (counts_as_dataset(object))
      listing.datasets.push_back(describe(id, variable_path(path), lengths));
    add_if_group(listing.groups, file, path, object);
  };
  const Handle root(H5Oopen(id, dataset_path(id, part.root).c_str(), H5P_DEFAULT));
  if (!root.valid() && H5Lexists(id, part.root.c_str(), H5P_DEFAULT) <= 0) {
    std::vector<std::string> paths;
    for_each_link(id, printable(file.string()),
                  [&](const std::string& path, const Handle&) { paths.push_back(path); });
    refuse_part(file, part, std::move(paths));
  }
  add(part.root, root);
  if (listing.groups.empty()) return listing;
  for_each_link(root, printable(file.string()), [&](const std::string& path, const Handle& object) {
    add(part.root == "/" ? path : part.root + path, object);
  });
  std::ranges::stable_sort(listing.datasets, {}, [](const DatasetInfo& each) {
    return std::filesystem::path(each.path);
  });
  return listing;
}

std::vector<Oddity> list_oddities(const std::filesystem::path& file) {
  const Lock lock;
  const auto id = open_file(file);
  std::vector<Oddity> list;
  const auto add = [&](const std::string& path, const Handle& object) {
    if (!object.valid() || H5Iget_type(object) == H5I_DATATYPE) return;
    if (H5Iget_type(object) == H5I_GROUP && path != "/" && !is_hard_link(id, path))
      return list.push_back({path, "is a link to a group"});
    const auto label = label_of(file, path);
    if (H5Iget_type(object) == H5I_DATASET) {
      const Handle type(H5Dget_type(object));
      if (H5Tget_class(type) == H5T_ENUM && field_of(type, {}).dtype != DType::boolean)
        list.push_back({variable_path(path) + "@enum", "is the names of its integers"});
    }
    const auto read = read_attributes(object, label);
    for (const auto& name : attribute_names(object, label)) {
      if (!read.contains(name) && !is_structural(name))
        list.push_back({fmt::format("{}@{}", variable_path(path), name),
                        "is an attribute of neither real numbers nor text"});
    }
  };
  add("/", Handle(H5Oopen(id, "/", H5P_DEFAULT)));
  for_each_link(id, printable(file.string()), add);
  return list;
}

std::string only_numeric_dataset(hid_t file) {
  std::vector<std::string> plain;
  std::vector<std::string> scales;
  std::vector<std::string> tables;
  std::vector<std::string> companions;
  DimensionLengths lengths;
  for (const auto& path : dataset_paths(file)) {
    const auto info = describe(file, path, lengths);
    std::ranges::copy(companion_paths(info), std::back_inserter(companions));
    const bool usable = info.type.empty() || find_dtype(info.type);
    if (!info.members.empty()) tables.push_back(path);
    if (usable) (is_scale(info.attributes) ? scales : plain).push_back(path);
  }
  drop_companions(plain, companions);
  const auto& paths = !plain.empty() ? plain : !scales.empty() ? scales : tables;
  const auto name = file_of(file);
  if (paths.empty()) fail<InputError>("{} holds no numeric dataset", printable(name.string()));
  if (paths.size() > 1) refuse_to_choose(name, candidates(file, paths));
  return paths[0];
}

void require_dataset(hid_t file, const std::string& path) {
  const Handle object(H5Oopen(file, path.c_str(), H5P_DEFAULT));
  if (object.valid() && H5Iget_type(object) == H5I_DATASET) return;
  const auto paths = dataset_paths(file);
  const auto leads_there = [&](const std::string& link) {
    return (path + '/').starts_with(link + '/') &&
           !Handle(H5Oopen(file, link.c_str(), H5P_DEFAULT)).valid();
  };
  if (!object.valid() &&
      (H5Lexists(file, path.c_str(), H5P_DEFAULT) > 0 || std::ranges::any_of(paths, leads_there)))
    return;
  refuse_path(file_of(file), path, object.valid(), candidates(file, paths));
}

std::string library_version() {
  const Lock lock;
  unsigned major = 0;
  unsigned minor = 0;
  unsigned release = 0;
  H5get_libversion(&major, &minor, &release);
  return fmt::format("{}.{}.{}", major, minor, release);
}

}  // namespace headrace::io::hdf5
