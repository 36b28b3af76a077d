#include "io/formats/hdf5/write/create.hpp"

#include <cmath>

#include "io/chunked/mapping.hpp"
#include "io/commit/shard_folders.hpp"
#include "io/formats/hdf5/attributes.hpp"
#include "io/formats/hdf5/driver.hpp"
#include "io/formats/hdf5/filters.hpp"
#include "io/formats/hdf5/types.hpp"
#include "io/formats/results/attributes.hpp"

namespace headrace::io::hdf5 {
namespace {

/// netCDF's library adds only to files that note the order in which things were made.
Handle creation_list(hid_t kind) {
  constexpr unsigned ordered = H5P_CRT_ORDER_TRACKED | H5P_CRT_ORDER_INDEXED;
  Handle list(H5Pcreate(kind));
  H5Pset_obj_track_times(list, false);
  H5Pset_attr_creation_order(list, ordered);
  if (kind != H5P_DATASET_CREATE) H5Pset_link_creation_order(list, ordered);
  return list;
}

void lay_out(hid_t creation, const OutputDataset& dataset, std::string_view label) {
  if (const auto fill = dataset.fill())
    check<ResourceError>(H5Pset_fill_value(creation, type_for(dataset.dtype), fill->data()), label);
  if (!dataset.chunks.empty()) {
    check<ResourceError>(H5Pset_chunk(creation, static_cast<int>(dataset.chunks.size()),
                                      to_sizes(dataset.chunks).data()),
                         label);
  } else if (dataset.is_computed()) {
    H5Pset_alloc_time(creation, H5D_ALLOC_TIME_EARLY);
    H5Pset_fill_time(creation, H5D_FILL_TIME_NEVER);
  }
  for (const auto& filter : dataset.pipeline.filters()) {
    check<ResourceError>(H5Pset_filter(creation, filter_number(*filter.codec), H5Z_FLAG_OPTIONAL,
                                       filter.parameters.size(), filter.parameters.data()),
                         label);
  }
}

/// libhdf5 reads the fill value, with no error, for a shard that is missing.
void set_telling_fill(hid_t creation, const OutputDataset& dataset, std::string_view label) {
  const auto set = [&](DType dtype, const void* value) {
    check<ResourceError>(H5Pset_fill_value(creation, type_for(dtype), value), label);
  };
  if (is_inexact(dataset.dtype)) {
    const std::array<double, 2> nan{NAN, NAN};
    return set(is_complex(dataset.dtype) ? DType::complex128 : DType::float64, nan.data());
  }
  if (const auto given = given_fill(dataset.attributes, dataset.dtype))
    set(dataset.dtype, given->data());
}

void map_shards(hid_t creation, const OutputDataset& dataset, std::string_view label) {
  set_telling_fill(creation, dataset, label);
  std::string folder;  // A single % would start a pattern.
  for (const char letter : dataset.shard_folder) folder.append(letter == '%' ? 2 : 1, letter);
  const auto whole = space_for(dataset.shape);
  for (std::size_t i = 0; i < dataset.shards.size(); ++i) {
    const auto& [start, extent] = dataset.shards[i];
    const auto once = to_sizes(Shape(start.size(), 1));
    check<ResourceError>(H5Sselect_hyperslab(whole, H5S_SELECT_SET, to_sizes(start).data(), nullptr,
                                             once.data(), to_sizes(extent).data()),
                         label);
    check<ResourceError>(H5Pset_virtual(creation, whole, (folder + '/' + shard_name(i)).c_str(),
                                        shard_dataset, space_for(extent)),
                         label);
  }
}

void name_complex_type(hid_t file, DType dtype, std::string_view label) {
  const auto name = fmt::format("{}{}_COMPLEX_TYPE", complex_type_prefix,
                                dtype == DType::complex64 ? "FLOAT" : "DOUBLE");
  if (H5Lexists(file, name.c_str(), H5P_DEFAULT) > 0) return;
  check<ResourceError>(
      H5Tcommit2(file, name.c_str(), type_for(dtype), H5P_DEFAULT, H5P_DEFAULT, H5P_DEFAULT),
      label);
}

Handle link_creation() {
  Handle links(H5Pcreate(H5P_LINK_CREATE));
  H5Pset_char_encoding(links, H5T_CSET_UTF8);
  return links;
}

void create_groups_above(hid_t file, const std::string& path, std::string_view label) {
  for (auto end = path.find('/', 1); end != std::string::npos; end = path.find('/', end + 1)) {
    const auto group = path.substr(0, end);
    if (H5Lexists(file, group.c_str(), H5P_DEFAULT) > 0) continue;
    const Handle made(check<ResourceError>(H5Gcreate2(file, group.c_str(), link_creation(),
                                                      creation_list(H5P_GROUP_CREATE), H5P_DEFAULT),
                                           label));
  }
}

TextForm text_form(Model model) {
  return model == Model::classic ? TextForm::characters : TextForm::strings;
}

}  // namespace

void create_group(hid_t file, const OutputGroup& group, std::string_view label) {
  create_groups_above(file, group.path + '/', label);
  const Handle id(
      check<ResourceError>(H5Gopen2(file, (group.path + '/').c_str(), H5P_DEFAULT), label));
  for (const auto& entry : group.attributes) {
    if (H5Aexists(id, entry.first.c_str()) > 0)
      check<ResourceError>(H5Adelete(id, entry.first.c_str()), label);
  }
  write_attributes(id, group.attributes, label, text_form(group.model));
}

Handle open_for_writing(const std::filesystem::path& path, FileState state,
                        std::string_view label) {
  // An object takes a later format than 1.8 only if it needs one, as a virtual dataset does.
  const auto access = file_access();
  H5Pset_libver_bounds(access, H5F_LIBVER_V18, H5F_LIBVER_V110);
  if (state.is_foreign) H5Pset_libver_bounds(access, H5F_LIBVER_V18, H5F_LIBVER_LATEST);
  H5Pset_cache(access, 0, 0, 0, 0);  // Chunks do not go through it.
  H5Pset_alignment(access, large_array_bytes, huge_page_bytes);
  return Handle(check<ResourceError>(
      state.is_empty
          ? H5Fcreate(path.c_str(), H5F_ACC_TRUNC, creation_list(H5P_FILE_CREATE), access)
          : H5Fopen(path.c_str(), H5F_ACC_RDWR, access),
      label));
}

void create_dataset(hid_t file, const OutputDataset& dataset, std::string_view label) {
  const auto links = link_creation();
  create_groups_above(file, dataset.path, label);
  if (dataset.model != Model::hdf5 && is_complex(dataset.dtype))
    name_complex_type(file, dataset.dtype, label);
  const auto creation = creation_list(H5P_DATASET_CREATE);
  dataset.shards.empty() ? lay_out(creation, dataset, label) : map_shards(creation, dataset, label);
  const auto type = dataset.texts ? text_type() : type_for(dataset.dtype);
  const auto sizes = to_sizes(dataset.shape);
  auto most = sizes;
  for (std::size_t axis = 0; axis < most.size(); ++axis) {
    if (dataset.unlimited[axis]) most[axis] = H5S_UNLIMITED;
  }
  const Handle space(H5Screate_simple(static_cast<int>(sizes.size()), sizes.data(), most.data()));
  Handle id(check<ResourceError>(
      H5Dcreate2(file, dataset.path.c_str(), type, space, links, creation, H5P_DEFAULT), label));
  write_attributes(id, with_program(dataset.attributes, dataset.program), label,
                   text_form(dataset.model));
  if (dataset.texts) write_texts(id, *dataset.texts, label);
  check<ResourceError>(H5Dclose(id.release()), label);
}

}  // namespace headrace::io::hdf5
