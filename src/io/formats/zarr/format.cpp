// Zarr 2 and 3, in a folder or, for reading, in a zip file.
#include "io/formats/format.hpp"

#include "core/errors.hpp"
#include "io/formats/results/checks.hpp"
#include "io/formats/zarr/hierarchy.hpp"
#include "io/formats/zarr/write/transaction.hpp"
#include "io/remote/url.hpp"

namespace headrace::io {
namespace zarr {
namespace {

namespace fs = std::filesystem;

Stored open_array(const fs::path& file, OpenRequest& request) {
  const Hierarchy store(file);
  const auto path = normal_path(request.name);
  auto own = request;
  if (const auto level = store.image_array(path)) {
    own.name = *level;
    return store.open(own);
  }
  // An array that is named by its folder has its coordinates beside that.
  if (const auto root = store.node({});
      path.empty() && root && root->is_array && !is_url(file) && format_named_by(file) == nullptr) {
    auto outer = fs::absolute(file).lexically_normal();
    for (own.name.clear(); is_array_folder(outer.parent_path()) && outer.has_relative_path();
         outer = outer.parent_path())
      own.name = fmt::format("/{}{}", outer.filename().native(), own.name);
    if (!own.name.empty())
      return Hierarchy(file.is_absolute() ? outer : outer.lexically_proximate(fs::current_path()))
          .open(own);
  }
  return store.open(request);
}

std::vector<DatasetInfo> list_arrays(const fs::path& file) {
  const Hierarchy store(file);
  auto all = store.list();
  for (auto& info : all) {
    if (info.problem.empty()) info.stored_bytes = store.stored_bytes(info.path);
  }
  return all;
}

std::vector<GroupInfo> list_groups(const fs::path& file) {
  std::vector<GroupInfo> all;
  Hierarchy(file).walk(
      {}, [&](const std::string& path, const Node& node, const std::string& /*problem*/) {
        if (!node.is_array)
          all.push_back({path.empty() ? "/" : path, attributes_from(node.attributes)});
      });
  return all;
}

}  // namespace
}  // namespace zarr

Format zarr_format() {
  return {.name = "Zarr",
          .extensions = {".zarr"},
          .recognises = [](std::string_view start) { return start.starts_with("PK\x03\x04"); },
          .is_folder = true,
          .has_attributes = true,
          .has_names = true,
          .open = zarr::open_array,
          .list_datasets = zarr::list_arrays,
          .list_groups = zarr::list_groups,
          .open_texts = [](const std::filesystem::path& file,
                           const std::string& path) { return zarr::Hierarchy(file).texts(path); },
          .root_attributes =
              [](const std::filesystem::path& file) {
                const auto root = zarr::Hierarchy(file).node({});
                return root && !root->is_array && root->image().is_null()
                           ? zarr::attributes_from(root->attributes)
                           : Attributes();
              },
          .begin = zarr::begin};
}

}  // namespace headrace::io
