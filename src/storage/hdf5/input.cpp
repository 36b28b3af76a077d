#include "storage/hdf5/input.hpp"

#include <fmt/ranges.h>

#include <algorithm>

#include "storage/hdf5/readers.hpp"
#include "storage/hdf5/virtual.hpp"

namespace headrace::storage::hdf5 {
namespace {

std::string listed(const std::vector<std::string>& paths) {
  constexpr std::size_t most = 20;
  if (paths.empty()) return "none";
  auto text = printable(
      fmt::format("{}", fmt::join(std::span(paths).first(std::min(most, paths.size())), ", ")));
  if (paths.size() > most)
    text += fmt::format(" and {} more, which 'headrace ls' shows", paths.size() - most);
  return text;
}

struct Described {
  DatasetInfo info;
  bool numeric = true;  ///< Or perhaps so.
};

Described describe(hid_t id, const std::filesystem::path& file, const std::string& path) {
  try {
    const Dataset dataset(id, path, label_of(file, path));
    return {{path, type_name(dataset.type), dataset.shape, dataset.chunks, dataset.pipeline.names(),
             H5Dget_storage_size(dataset.id)},
            element_type(dataset.type).has_value()};
  } catch (const InputError& error) {
    return {{.path = path, .problem = error.what()}};
  }
}

std::string only_numeric_dataset(hid_t id, const std::filesystem::path& file) {
  const auto label = printable(file.string());
  auto paths = dataset_paths(id, label);
  std::erase_if(paths, [&](const std::string& path) { return !describe(id, file, path).numeric; });
  if (paths.empty()) fail<InputError>("{} holds no numeric dataset", label);
  if (paths.size() > 1) {
    fail<InputError>("{} holds several datasets, so name one, as in {}. They are: {}", label,
                     label_of(file, paths[0]), listed(paths));
  }
  return paths[0];
}

/// Explains a path that leads to no dataset. Other failures are left to the opening of it.
void require_dataset(hid_t id, const std::filesystem::path& file, const std::string& path) {
  const Handle object(H5Oopen(id, path.c_str(), H5P_DEFAULT));
  if (object.valid() ? H5Iget_type(object) == H5I_DATASET
                     : H5Lexists(id, path.c_str(), H5P_DEFAULT) > 0)
    return;
  const auto paths = dataset_paths(id, printable(file.string()));
  const auto hint = did_you_mean(path, paths);
  fail<InputError>("{} {}{} The file's datasets are: {}", label_of(file, path),
                   object.valid() ? "is a group" : "does not exist", hint.empty() ? "." : hint,
                   listed(paths));
}

/// What keeps a dataset off the fast paths, or "".
std::string obstacle(const Dataset& dataset, const ElementType& element) {
  if (const auto* filter = dataset.pipeline.first_unknown()) {
    const auto name = Pipeline({*filter}).names()[0];
    if (H5Zfilter_avail(filter->id) <= 0) {
      fail<InputError>(
          "{} needs the HDF5 filter {} ({}), which is not installed; set HDF5_PLUGIN_PATH to a "
          "folder with its plugin, such as that of Python's hdf5plugin",
          dataset.label, filter->id, name);
    }
    return fmt::format("its filter {}", name);
  }
  if (element.encoding == Encoding::other) return "its unusual datatype";
  if (dataset.layout == H5D_COMPACT) return "its compact layout";
  if (dataset.layout == H5D_VIRTUAL) return "its virtual layout";
  return H5Pget_external_count(dataset.creation) > 0 ? "its external storage" : "";
}

}  // namespace

std::shared_ptr<const Source> open_dataset(const std::filesystem::path& file, std::string_view name,
                                           const OpenOptions& options) {
  const Lock lock;
  const auto id = open_file(file);
  const auto path = name.empty() ? only_numeric_dataset(id, file)
                                 : fmt::format("{}{}", name.starts_with('/') ? "" : "/", name);
  require_dataset(id, file, path);
  Dataset dataset(id, path, label_of(file, path));
  auto element = element_type(dataset.type);
  if (!element)
    fail<InputError>("{} holds {} values, which are not numbers of any dtype", dataset.label,
                     type_name(dataset.type));
  if (!dataset.shape) fail<InputError>("{} has no values, nor even a shape", dataset.label);
  if (!options.allow_missing_sources) require_sources(dataset);
  if (const auto reason = obstacle(dataset, *element); !reason.empty()) {
    return library_reader(std::move(dataset), std::move(*element), reason);
  }
  const auto reader = dataset.layout == H5D_CHUNKED ? chunk_reader : contiguous_reader;
  return reader(std::move(dataset), std::move(*element));
}

std::vector<DatasetInfo> list_datasets(const std::filesystem::path& file) {
  const Lock lock;
  const auto id = open_file(file);
  std::vector<DatasetInfo> list;
  for (const auto& path : dataset_paths(id, printable(file.string()))) {
    list.push_back(describe(id, file, path).info);
  }
  return list;
}

std::string library_version() {
  const Lock lock;
  unsigned major = 0;
  unsigned minor = 0;
  unsigned release = 0;
  H5get_libversion(&major, &minor, &release);
  return fmt::format("{}.{}.{}", major, minor, release);
}

}  // namespace headrace::storage::hdf5
