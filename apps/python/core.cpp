#include "binding.hpp"

namespace binding {

hr::DType dtype_named(std::string_view name) {
  for (int i = 0; i <= static_cast<int>(hr::DType::complex128); ++i) {
    if (to_string(static_cast<hr::DType>(i)) == name) return static_cast<hr::DType>(i);
  }
  throw nb::type_error(("Headrace has no dtype " + std::string(name)).c_str());
}

std::optional<hr::DType> dtype_named(const std::optional<std::string>& name) {
  return name ? std::optional(dtype_named(std::string_view(*name))) : std::nullopt;
}

namespace {

/// It is also one of Python's own kinds.
template <class Kind>
void add_error(nb::module_& module, const char* name, PyObject* ordinary) {
  const nb::exception<Kind> added(module, name,
                                  nb::make_tuple(module.attr("Error"), nb::handle(ordinary)));
  added.attr("__module__") = "headrace";
}

}  // namespace
}  // namespace binding

NB_MODULE(_core, module) {
  using namespace binding;
  nb::set_leak_warnings(false);
  hr::set_front_end(hr::FrontEnd::python);
  nb::exception<hr::Error>(module, "Error").attr("__module__") = "headrace";
  add_error<hr::ProgramError>(module, "ProgramError", PyExc_ValueError);
  add_error<hr::InputError>(module, "InputError", PyExc_OSError);
  add_error<hr::ResourceError>(module, "ResourceError", PyExc_RuntimeError);
  module.def("version", hr::version);
  module.def("parse_bytes", hr::parse_bytes);
  module.def("format_bytes", hr::format_bytes);
  add_runs(module);
  add_arrays(module);
  add_files(module);
  add_kernels(module);
  add_jobs(module);
  add_view(module);
}
