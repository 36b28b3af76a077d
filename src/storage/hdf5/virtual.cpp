#include "storage/hdf5/virtual.hpp"

#include <array>
#include <sstream>

namespace headrace::storage::hdf5 {
namespace {

namespace fs = std::filesystem;

constexpr int most_levels = 8;

/// Fetches a name by libhdf5's convention of asking for the length first.
template <class Get>
std::string fetch_name(Get get, std::string_view label) {
  std::string name(check(get(nullptr, 0), label) + 1, '\0');
  name.resize(check(get(name.data(), name.size()), label));
  return name;
}

/// Nothing for a pattern with %b, which stands for as many sources as there happen to be.
std::optional<std::string> unescaped(std::string_view name) {
  std::string result;
  for (std::size_t i = 0; i < name.size(); ++i) {
    if (name[i] == '%' && name.substr(++i, 1) != "%") return std::nullopt;
    result += name[i];
  }
  return result;
}

/// The first that exists of the places where libhdf5 looks.
fs::path find_source(fs::path name, const fs::path& master) {
  if (name == ".") return master;
  std::vector<fs::path> places;
  if (name.is_absolute()) places.push_back(std::exchange(name, name.filename()));
  const char* variable = std::getenv("HDF5_VDS_PREFIX");
  std::istringstream prefixes(variable == nullptr ? "" : variable);
  for (std::string prefix; std::getline(prefixes, prefix, ':');) {
    if (prefix.starts_with("${ORIGIN}")) prefix.replace(0, 9, fs::absolute(master).parent_path());
    places.push_back(prefix / name);
  }
  std::error_code absent;
  places.insert(places.end(), {master.parent_path() / name, name,
                               fs::canonical(master, absent).parent_path() / name});
  for (const auto& place : places) {
    if (fs::exists(place, absent)) return place;
  }
  return places.front();
}

void require_extent(const Dataset& source, hid_t selected, hid_t mapped) {
  // A selection without end has no count, and takes whatever there is.
  const auto count = H5Sget_select_npoints(mapped);
  if (count <= 0) return;
  bool holds = source.shape && element_count(*source.shape) >= count;
  if (holds && H5Sget_select_type(selected) == H5S_SEL_HYPERSLABS) {
    std::array<hsize_t, max_rank> first{};
    std::array<hsize_t, max_rank> last{};
    H5Sget_select_bounds(selected, first.data(), last.data());
    for (std::size_t axis = 0; axis < source.shape->size(); ++axis)
      holds = holds && std::cmp_less(last[axis], (*source.shape)[axis]);
  }
  if (!holds) fail<InputError>("{} is smaller than the part that is taken from it", source.label);
}

void check_level(const Dataset& dataset, int level) {
  if (dataset.layout != H5D_VIRTUAL) return;
  const auto& label = dataset.label;
  if (level > most_levels) fail<InputError>("{}: virtual datasets lead in a circle", label);
  const fs::path master = fetch_name(
      [&](char* to, std::size_t size) { return H5Fget_name(dataset.id, to, size); }, label);
  std::size_t count = 0;
  check(H5Pget_virtual_count(dataset.creation, &count), label);
  for (std::size_t i = 0; i < count; ++i) {
    const auto name_by = [&](auto get) {
      return unescaped(fetch_name(
          [&](char* to, std::size_t size) { return get(dataset.creation, i, to, size); }, label));
    };
    const auto file = name_by(H5Pget_virtual_filename);
    const auto path = name_by(H5Pget_virtual_dsetname);
    if (!file || !path) continue;
    const auto found = find_source(*file, master);
    const Dataset source(open_file(found), *path, label_of(found, *path));
    require_extent(source, Handle(H5Pget_virtual_srcspace(dataset.creation, i)),
                   Handle(H5Pget_virtual_vspace(dataset.creation, i)));
    check_level(source, level + 1);
  }
}

}  // namespace

void require_sources(const Dataset& dataset) {
  try {
    check_level(dataset, 0);
  } catch (const InputError& error) {
    fail<InputError>(
        "{} is virtual, and lacks a source: {}. --allow-missing-sources reads the fill value there",
        dataset.label, error.what());
  }
}

}  // namespace headrace::storage::hdf5
