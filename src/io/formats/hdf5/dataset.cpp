#include "io/formats/hdf5/dataset.hpp"

#include <algorithm>
#include <array>
#include <sstream>

#include <sys/stat.h>
#include "io/formats/catalog.hpp"
#include "io/formats/hdf5/driver.hpp"
#include "io/formats/hdf5/filters.hpp"
#include "io/formats/hdf5/remote_driver.hpp"
#include "io/remote/url.hpp"

namespace headrace::io::hdf5 {
namespace {

namespace fs = std::filesystem;

std::vector<Filter> filters_of(hid_t creation, std::string_view label, std::vector<int>& numbers) {
  std::vector<Filter> filters;
  for (int i = 0; i < check(H5Pget_nfilters(creation), label); ++i) {
    Filter filter{.parameters = std::vector<unsigned>(64)};
    auto count = filter.parameters.size();
    std::array<char, 128> name{};
    unsigned flags = 0;
    const int number = check(H5Pget_filter2(creation, i, &flags, &count, filter.parameters.data(),
                                            name.size() - 1, name.data(), nullptr),
                             label);
    filter.parameters.resize(std::min(count, filter.parameters.size()));
    filter.codec = codec_of_filter(number);
    const std::string_view words = name.data();
    filter.name = printable(words.substr(0, words.find(';')));
    if (filter.name.empty()) filter.name = fmt::format("filter {}", number);
    numbers.push_back(number);
    filters.push_back(std::move(filter));
  }
  return filters;
}

Handle dataset_access() {
  Handle access(H5Pcreate(H5P_DATASET_ACCESS));
  // Chunks are read once, so libhdf5's cache of them would only take memory.
  H5Pset_chunk_cache(access, 0, 0, H5D_CHUNK_CACHE_W0_DEFAULT);
  // Else a virtual dataset over numbered files ends, in silence, at the first that is missing.
  H5Pset_virtual_printf_gap(access, 100);
  return access;
}

/// Follows a path link by link, and throws the reason if one of them leads nowhere. libhdf5 gives
/// the same for a file that is absent as for one that it cannot open.
void require_links(hid_t in, const fs::path& path, int depth) {
  if (depth > 16) throw InputError("its links lead in a circle");
  if (!path.has_relative_path() || Handle(H5Oopen(in, path.c_str(), H5P_DEFAULT)).valid()) return;
  require_links(in, path.parent_path(), depth);
  if (H5Lexists(in, path.c_str(), H5P_DEFAULT) == 0) throw Absent("it does not exist");
  H5L_info_t link{};
  if (H5Lget_info(in, path.c_str(), &link, H5P_DEFAULT) < 0 || link.type == H5L_TYPE_HARD) return;
  std::string value(link.u.val_size + 1, '\0');
  H5Lget_val(in, path.c_str(), value.data(), link.u.val_size, H5P_DEFAULT);
  const char* other = nullptr;
  const char* target = value.c_str();
  if (link.type == H5L_TYPE_EXTERNAL)
    H5Lunpack_elink_val(value.data(), link.u.val_size, nullptr, &other, &target);
  const auto lead =
      "it links to " + (other != nullptr ? label_of(other, target) : printable(target));
  try {
    if (other == nullptr) return require_links(in, path.parent_path() / target, depth + 1);
    require_links(open_file(find_referred(other, file_of(in), "HDF5_EXT_PREFIX")),
                  fs::path("/") / target, depth + 1);
  } catch (const Absent&) {
    fail<Absent>("{}, which does not exist", lead);
  } catch (const InputError& error) {
    if (depth > 0) throw;
    fail<InputError>("{}, which cannot be opened: {}", lead, error.what());
  }
}

hid_t open_id(hid_t in, const std::string& path, std::string_view label) {
  const auto access = dataset_access();
  const hid_t id = H5Dopen2(in, path.c_str(), access);
  if (id >= 0) return id;
  auto cause = error_cause();
  try {
    require_links(in, fs::path("/") / path, 0);
  } catch (const Absent& error) {
    fail<Absent>("{}: {}", label, error.what());
  } catch (const InputError& error) {
    cause = error.what();
  }
  fail<InputError>("{}: {}", label, cause);
}

/// For that of a virtual dataset without an end, libhdf5 opens the sources. It does not say which
/// one failed.
Handle space_of(hid_t dataset, std::string_view label) {
  Handle space(H5Dget_space(dataset));
  if (space.valid()) return space;
  auto cause = error_cause();
  try {
    if (!is_url(file_of(dataset))) open_file(last_opened());
  } catch (const InputError& error) {
    cause = error.what();
  }
  fail<InputError>("{}: {}", label, cause);
}

Handle open_remote_file(const fs::path& url) {
  const auto label = printable(url.string());
  const auto expected = store_of(url).expect(url);
  Handle file(H5Fopen(name_for_driver(url).c_str(), H5F_ACC_RDONLY, file_access(remote_driver())));
  if (file.valid()) return file;
  const auto cause = error_cause();
  if (!has_key(url)) fail<Absent>("{}: there is no such object", label);
  if (cause == "file signature not found") fail<InputError>("{} is not an HDF5 file", label);
  fail<InputError>("{}: cannot be opened: {}", label, cause);
}

}  // namespace

HeldByWriter::HeldByWriter(const fs::path& file)
    : InputError(printable(file.string()) +
                 " is open for writing in another program; close it there first") {}

std::string label_of(const fs::path& file, std::string_view path) {
  return printable(fmt::format("{}:{}", file.string(), path));
}

Handle open_file(const fs::path& path) {
  if (is_url(path)) return open_remote_file(path);
  const auto label = printable(path.string());
  std::error_code error;
  const auto status = fs::status(path, error);
  if (status.type() == fs::file_type::not_found) fail<Absent>("{}: {}", label, error.message());
  if (error) fail<InputError>("{}: {}", label, error.message());
  if (!is_regular_file(status)) fail<InputError>("{} is not a file", label);
  const auto access = file_access();
  Handle file(H5Fopen(path.c_str(), H5F_ACC_RDONLY, access));
  if (file.valid()) return file;
  const auto cause = error_cause();
  if (cause == "file signature not found") fail<InputError>("{} is not an HDF5 file", label);
  if (cause == system_message(EWOULDBLOCK)) throw HeldByWriter(path);
  if (cause.starts_with("file is already open for write")) {
    file = Handle(H5Fopen(path.c_str(), H5F_ACC_RDONLY | H5F_ACC_SWMR_READ, access));
    if (file.valid()) return file;
    fail<InputError>(
        "{} is open for writing in another program, and not in SWMR mode, or its writer was "
        "killed; if so, 'h5clear -s' "
        "mends it",
        label);
  }
  if (cause == system_message(EMFILE))
    fail<ResourceError>("{}: {}; raise 'ulimit -n'", label, cause);
  fail<InputError>("{}: cannot be opened: {}", label, cause);
}

Handle open_as_growing(const fs::path& path) {
  return Handle(check(H5Fopen(path.c_str(), H5F_ACC_RDONLY | H5F_ACC_SWMR_READ, file_access()),
                      printable(path.string())));
}

bool is_growing(const fs::path& path) {
  try {
    return is_being_written(open_file(path));
  } catch (const InputError&) {
    return false;
  }
}

bool is_being_written(hid_t object) {
  unsigned intent = 0;
  return H5Fget_intent(Handle(H5Iget_file_id(object)), &intent) >= 0 &&
         (intent & H5F_ACC_SWMR_READ) != 0;
}

fs::path find_referred(fs::path name, const fs::path& referrer, const char* prefixes) {
  if (is_url(referrer)) {
    const auto beside = fs::path(name_for_driver(referrer)).parent_path();
    if (auto url = url_named(beside / (name.is_absolute() ? name.filename() : name))) return *url;
    fail<InputError>("{} lies outside its host or bucket", printable(name.string()));
  }
  name = as_local(name);
  std::vector<fs::path> places;
  if (name.is_absolute()) places.push_back(std::exchange(name, name.filename()));
  const char* variable = std::getenv(prefixes);
  std::string whole = variable == nullptr ? "" : variable;
  std::istringstream list(whole);
  for (std::string prefix; std::getline(list, prefix, ':');)
    places.push_back(as_local(prefix / name));
  // libhdf5 knows this word only at the start, and then takes all the rest for one folder.
  if (whole.starts_with("${ORIGIN}"))
    places.push_back(whole.replace(0, 9, fs::absolute(referrer).parent_path()) / name);
  std::error_code absent;
  places.insert(places.end(), {referrer.parent_path() / name, name,
                               fs::canonical(referrer, absent).parent_path() / name});
  for (const auto& place : places) {
    if (fs::exists(place, absent)) return place;
  }
  return places.front();
}

std::string source_name(std::string_view name, std::int64_t block) {
  std::string result;
  for (std::size_t i = 0; i < name.size(); ++i) {
    const bool escaped = name[i] == '%' && i + 1 < name.size();
    i += escaped ? 1 : 0;
    result += escaped && name[i] == 'b' ? std::to_string(block) : std::string(1, name[i]);
  }
  return result;
}

Dataset::Dataset(hid_t in, std::string path_)
    : file(absolute_place(file_of(in))),
      path(std::move(path_)),
      label(label_of(file_of(in), path)),
      id(open_id(in, path, label)),
      type(check(H5Dget_type(id), label)),
      creation(check(H5Dget_create_plist(id), label)),
      shape(shape_of(space_of(id, label), label)),
      layout(check(H5Pget_layout(creation), label)) {
  if (!shape || layout != H5D_CHUNKED) return;
  std::array<hsize_t, max_rank> sizes{};
  chunks = to_shape(sizes.data(), H5Pget_chunk(creation, max_rank, sizes.data()), label);
  if (chunks.size() != shape->size() || element_count(chunks) == 0) {
    fail<InputError>("{}: its chunks {} do not suit its shape {}", label, to_string(chunks),
                     to_string(*shape));
  }
  pipeline = FilterChain(filters_of(creation, label, filter_numbers));
}

DatasetPtr dataset_at(const fs::path& file, hobj_ref_t reference) {
  const Handle object(
      check(H5Rdereference2(open_file(file), dataset_access(), H5R_OBJECT, &reference),
            printable(file.string())));
  return std::make_shared<const Dataset>(object, ".");
}

DatasetId id_of(const Dataset& dataset) {
  if (is_url(dataset.file)) return id_of_place(file_of(dataset.id), reference_to(dataset.id));
  struct stat status {};
  if (::fstat(descriptor_of(dataset.id), &status) != 0)
    fail<InputError>("{}: {}", dataset.label, system_message(errno));
  return {status.st_dev, status.st_ino, reference_to(dataset.id)};
}

bool is_unlimited(const Dataset& dataset, std::size_t axis) {
  std::array<hsize_t, max_rank> most{};
  // The space of a virtual dataset can take long to find, and netCDF makes none.
  if (dataset.layout == H5D_CHUNKED)
    H5Sget_simple_extent_dims(Handle(H5Dget_space(dataset.id)), nullptr, most.data());
  return most.at(axis) == H5S_UNLIMITED;
}

}  // namespace headrace::io::hdf5
