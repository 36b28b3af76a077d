#include "storage/hdf5/dataset.hpp"

#include <algorithm>
#include <array>

#include "storage/hdf5/filters.hpp"
#include "storage/hdf5/locate.hpp"

namespace headrace::storage::hdf5 {
namespace {

using Sizes = std::array<hsize_t, max_rank>;

Shape checked_shape(const Sizes& sizes, int rank, std::string_view label) {
  Shape shape(sizes.begin(), sizes.begin() + check(rank, label));
  if (!is_addressable(shape))
    fail<InputError>("{}: its shape {} is impossibly large", label, to_string(shape));
  return shape;
}

std::vector<Filter> filters_of(hid_t creation, std::string_view label) {
  std::vector<Filter> filters;
  for (int i = 0; i < check(H5Pget_nfilters(creation), label); ++i) {
    Filter filter{.parameters = std::vector<unsigned>(64)};
    auto count = filter.parameters.size();
    std::array<char, 128> name{};
    unsigned flags = 0;
    filter.id = check(H5Pget_filter2(creation, i, &flags, &count, filter.parameters.data(),
                                     name.size() - 1, name.data(), nullptr),
                      label);
    filter.parameters.resize(std::min(count, filter.parameters.size()));
    filter.name = name.data();
    filters.push_back(std::move(filter));
  }
  return filters;
}

/// Where a soft or external link leads, or "".
std::string link_target(hid_t file, const std::string& path) {
  H5L_info_t link{};
  if (H5Lget_info(file, path.c_str(), &link, H5P_DEFAULT) < 0 || link.type == H5L_TYPE_HARD)
    return {};
  std::string value(link.u.val_size + 1, '\0');
  H5Lget_val(file, path.c_str(), value.data(), link.u.val_size, H5P_DEFAULT);
  const char* other = nullptr;
  const char* inside = nullptr;
  const bool external =
      link.type == H5L_TYPE_EXTERNAL &&
      H5Lunpack_elink_val(value.data(), link.u.val_size, nullptr, &other, &inside) >= 0;
  return external ? label_of(other, inside) : printable(value.c_str());
}

/// Chunks are read once, so libhdf5's cache of them would only take memory.
Handle dataset_access() {
  Handle access(H5Pcreate(H5P_DATASET_ACCESS));
  H5Pset_chunk_cache(access, 0, 0, H5D_CHUNK_CACHE_W0_DEFAULT);
  return access;
}

hid_t open_id(hid_t file, const std::string& path, std::string_view label) {
  const auto access = dataset_access();
  const hid_t id = H5Dopen2(file, path.c_str(), access);
  if (id >= 0) return id;
  const auto cause = error_cause();
  const auto target = link_target(file, path);
  fail<InputError>(
      "{}: {}{}", label,
      target.empty() ? "" : fmt::format("it links to {}, which cannot be opened: ", target), cause);
}

}  // namespace

std::string label_of(const std::filesystem::path& file, std::string_view path) {
  return printable(fmt::format("{}:{}", file.string(), path));
}

Handle open_file(const std::filesystem::path& path) {
  const auto label = printable(path.string());
  std::error_code error;
  const auto status = std::filesystem::status(path, error);
  if (error) fail<InputError>("{}: {}", label, error.message());
  if (!is_regular_file(status)) fail<InputError>("{} is not a file", label);
  register_filters();
  const auto access = file_access();
  use_noting_driver(access);
  Handle file(H5Fopen(path.c_str(), H5F_ACC_RDONLY, access));
  if (file.valid()) return file;
  const auto cause = error_cause();
  if (cause == "file signature not found") fail<InputError>("{} is not an HDF5 file", label);
  if (cause == system_message(EWOULDBLOCK)) {
    fail<InputError>("{} is open for writing in another program; close it there first", label);
  }
  fail<InputError>("{}: cannot be opened: {}", label, cause);
}

std::vector<std::string> dataset_paths(hid_t file, std::string_view label) {
  std::vector<std::string> paths;
  // H5Ovisit would abort on an object that is newer than the library.
  const auto note = [](hid_t root, const char* name, const H5L_info_t* /*link*/,
                       void* to) -> herr_t {
    const Handle object(H5Oopen(root, name, H5P_DEFAULT));
    if (!object.valid() || H5Iget_type(object) == H5I_DATASET) {
      static_cast<std::vector<std::string>*>(to)->push_back(std::string("/") + name);
    }
    return 0;
  };
  check(H5Lvisit(file, H5_INDEX_NAME, H5_ITER_INC, note, &paths), label);
  return paths;
}

Dataset::Dataset(hid_t file, const std::string& path, std::string label_)
    : label(std::move(label_)),
      id(open_id(file, path, label)),
      type(check(H5Dget_type(id), label)),
      creation(check(H5Dget_create_plist(id), label)),
      layout(check(H5Pget_layout(creation), label)) {
  const Handle space(check(H5Dget_space(id), label));
  if (H5Sget_simple_extent_type(space) == H5S_NULL) return;
  Sizes sizes{};
  const int rank = H5Sget_simple_extent_dims(space, sizes.data(), nullptr);
  shape = checked_shape(sizes, rank, label);
  if (layout != H5D_CHUNKED) return;
  const int chunk_rank = H5Pget_chunk(creation, max_rank, sizes.data());
  chunks = checked_shape(sizes, chunk_rank, label);
  if (chunks.size() != shape->size() || element_count(chunks) == 0) {
    fail<InputError>("{}: its chunks {} do not suit its shape {}", label, to_string(chunks),
                     to_string(*shape));
  }
  pipeline = Pipeline(filters_of(creation, label));
}

}  // namespace headrace::storage::hdf5
