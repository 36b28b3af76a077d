#include "storage/hdf5/library.hpp"

namespace headrace::storage::hdf5 {
namespace {

std::recursive_mutex& library_mutex() {
  static std::recursive_mutex mutex;
  // After a failed write, libhdf5 1.10 crashes in its own exit handler.
  [[maybe_unused]] static const herr_t no_exit_handler = H5dont_atexit();
  return mutex;
}

}  // namespace

Lock::Lock() : guard_(library_mutex()) {
  H5Eget_auto2(H5E_DEFAULT, &printer_, &printer_data_);
  H5Eset_auto2(H5E_DEFAULT, nullptr, nullptr);
}

Lock::~Lock() { H5Eset_auto2(H5E_DEFAULT, printer_, printer_data_); }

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

Handle file_access() {
  Handle access(check(H5Pcreate(H5P_FILE_ACCESS), "libhdf5"));
  H5AC_cache_config_t cache{};
  cache.version = H5AC__CURR_CACHE_CONFIG_VERSION;
  H5Pget_mdc_config(access, &cache);
  cache.set_initial_size = true;
  cache.initial_size = cache.min_size = cache.max_size = 512 * KiB;
  check(H5Pset_mdc_config(access, &cache), "libhdf5");
  return access;
}

}  // namespace headrace::storage::hdf5
