#include "io/formats/hdf5/library.hpp"
#include "io/store/reopenable.hpp"

#include <array>
#include "io/formats/hdf5/remote_driver.hpp"
#include "io/remote/url.hpp"

namespace headrace::io::hdf5 {
namespace {

/// Whether a Lock lives. Its mutex guards this.
bool is_locked = false;

std::recursive_mutex& library_mutex() {
  // After a failed write, libhdf5 1.10 crashes in its own exit handler.
  [[maybe_unused]] static const herr_t no_exit_handler = H5dont_atexit();
  return handles_mutex();
}

herr_t note_link(hid_t /*group*/, const char* name, const H5L_info_t* /*link*/, void* to) {
  static_cast<std::vector<std::string>*>(to)->emplace_back(name);
  return 0;
}

}  // namespace

Lock::Lock() : guard_(library_mutex()), outermost_(!std::exchange(is_locked, true)) {
  if (!outermost_) return;
  H5Eget_auto2(H5E_DEFAULT, &printer_, &printer_data_);
  H5Eset_auto2(H5E_DEFAULT, nullptr, nullptr);
}

Lock::~Lock() {
  if (!outermost_) return;
  H5Eset_auto2(H5E_DEFAULT, printer_, printer_data_);
  is_locked = false;
}

std::vector<std::string> error_stack() {
  std::vector<std::string> stack;
  const auto collect = [](unsigned /*depth*/, const H5E_error2_t* error, void* to) -> herr_t {
    if (error->desc != nullptr)
      static_cast<std::vector<std::string>*>(to)->emplace_back(error->desc);
    return 0;
  };
  H5Ewalk2(H5E_DEFAULT, H5E_WALK_UPWARD, collect, &stack);
  return stack;
}

std::string error_cause() {
  const auto stack = error_stack();
  if (stack.empty()) return "libhdf5 failed and gave no reason";
  if (H5_VERS_MAJOR < 2 && stack.front().starts_with("bad version number for")) {
    return "it needs HDF5 2, or is damaged (" + stack.front() +
           "); build Headrace with conda-forge's libraries, or write the file without "
           "libver='latest'";
  }
  // A failed system call is reported with a page of particulars, of which only errno helps.
  constexpr std::string_view mark = "errno = ";
  const auto at = stack.front().rfind(mark);
  if (at == std::string::npos) return printable(stack.front());
  return system_message(std::stoi(stack.front().substr(at + mark.size())));
}

Handle::~Handle() {
  if (!valid()) return;
  const Lock lock;
  H5Idec_ref(id_);
}

Shape to_shape(const hsize_t* sizes, int rank, std::string_view label) {
  Shape shape(sizes, sizes + check(rank, label));
  if (!is_addressable(shape))
    fail<InputError>("{}: its shape {} is impossibly large", label, to_string(shape));
  return shape;
}

std::optional<Shape> shape_of(hid_t space, std::string_view label) {
  if (H5Sget_simple_extent_type(space) == H5S_NULL) return std::nullopt;
  std::array<hsize_t, max_rank> sizes{};
  return to_shape(sizes.data(), H5Sget_simple_extent_dims(space, sizes.data(), nullptr), label);
}

Handle space_for(const Shape& shape) {
  return Handle(H5Screate_simple(static_cast<int>(shape.size()), to_sizes(shape).data(), nullptr));
}

std::filesystem::path file_of(hid_t object) {
  const auto name = fetch_name(
      [&](char* to, std::size_t size) { return H5Fget_name(object, to, size); }, "libhdf5");
  return url_named(name).value_or(as_local(name));
}

std::string path_of(hid_t object) {
  return fetch_name([&](char* to, std::size_t size) { return H5Iget_name(object, to, size); },
                    "libhdf5");
}

ObjectInfo info_of(hid_t object) {
#if H5_VERSION_GE(1, 12, 0)
  H5O_info2_t info{};
  check(H5Oget_info3(object, &info, H5O_INFO_BASIC | H5O_INFO_NUM_ATTRS), "libhdf5");
#else
  H5O_info_t info{};
  check(H5Oget_info2(object, &info, H5O_INFO_BASIC | H5O_INFO_NUM_ATTRS), "libhdf5");
#endif
  return {info.fileno, info.rc, info.num_attrs};
}

bool is_hard_link(hid_t file, const std::string& path) {
  H5L_info_t link{};
  return H5Lget_info(file, path.c_str(), &link, H5P_DEFAULT) >= 0 && link.type == H5L_TYPE_HARD;
}

hobj_ref_t reference_to(hid_t object) {
  hobj_ref_t reference = 0;
  H5Rcreate(&reference, object, ".", H5R_OBJECT, -1);
  return reference;
}

std::vector<std::string> names_in(hid_t group) {
  std::vector<std::string> names;
  H5Literate(group, H5_INDEX_NAME, H5_ITER_NATIVE, nullptr, note_link, &names);
  return names;
}

void for_each_link(hid_t file, std::string_view label,
                   const std::function<void(const std::string&, const Handle&)>& visit) {
  std::vector<std::string> paths;
  // H5Ovisit would abort on an object that is newer than the library.
  check(H5Lvisit(file, H5_INDEX_NAME, H5_ITER_INC, note_link, &paths), label);
  for (const auto& path : paths)
    visit('/' + path, Handle(H5Oopen(file, path.c_str(), H5P_DEFAULT)));
}

}  // namespace headrace::io::hdf5
