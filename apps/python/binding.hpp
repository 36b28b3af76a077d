// What the parts of the extension share. It holds no policy: that is in the package's Python.
#pragma once

#include <nanobind/nanobind.h>
#include <nanobind/stl/filesystem.h>
#include <nanobind/stl/map.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/string_view.h>
#include <nanobind/stl/vector.h>

#include <bit>
#include <headrace/headrace.hpp>

namespace binding {

namespace nb = nanobind;
namespace hr = headrace;

/// By NumPy's name for it. Throws TypeError if Headrace has none such.
hr::DType dtype_named(std::string_view name);
std::optional<hr::DType> dtype_named(const std::optional<std::string>& name);

/// A reference that any thread may drop.
template <class T>
std::shared_ptr<T> shared(T object) {
  return {new T(std::move(object)), [](T* held) {
            if (!nb::is_alive()) return;
            const nb::gil_scoped_acquire gil;
            delete held;
          }};
}

/// Does the work on another thread, without the GIL. This one meanwhile calls `watcher`'s methods
/// `progress` and `warn`, and runs signal handlers. If one of those raises, the work is stopped.
void supervise(nb::handle watcher, const std::function<void(const hr::RunOptions&)>& work);

void add_arrays(nb::module_& module);
void add_files(nb::module_& module);
void add_jobs(nb::module_& module);
void add_kernels(nb::module_& module);
void add_runs(nb::module_& module);
void add_view(nb::module_& module);

}  // namespace binding
