#include <headrace/headrace.hpp>

#include "binding.hpp"

namespace binding {

void add_files(nb::module_& module) {
  const nb::call_guard<nb::gil_scoped_release> released;
  nb::class_<hr::DatasetInfo>(module, "DatasetInfo")
      .def_ro("path", &hr::DatasetInfo::path)
      .def_ro("type", &hr::DatasetInfo::type)
      .def_ro("shape", &hr::DatasetInfo::shape)
      .def_ro("chunks", &hr::DatasetInfo::chunks)
      .def_ro("filters", &hr::DatasetInfo::filters)
      .def_ro("stored_bytes", &hr::DatasetInfo::stored_bytes)
      .def_ro("problem", &hr::DatasetInfo::problem)
      .def_ro("unlimited", &hr::DatasetInfo::unlimited)
      .def_ro("dims", &hr::DatasetInfo::dims)
      .def_ro("attributes", &hr::DatasetInfo::attributes);
  nb::class_<hr::GroupInfo>(module, "GroupInfo")
      .def_ro("path", &hr::GroupInfo::path)
      .def_ro("attributes", &hr::GroupInfo::attributes);
  module.def("list_datasets", hr::list_datasets, released);
  nb::class_<hr::Listing>(module, "Listing")
      .def_ro("datasets", &hr::Listing::datasets)
      .def_ro("groups", &hr::Listing::groups);
  module.def("list_part", hr::list_part, released);
  module.def("list_groups", hr::list_groups, released);
  module.def("read_texts", hr::read_texts, released);
  module.def("find_files", hr::find_files, released);
}

}  // namespace binding
