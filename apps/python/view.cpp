#include <nanobind/stl/pair.h>

#include "binding.hpp"

namespace binding {
namespace {

nb::bytes view(const std::vector<std::pair<std::string, hr::Array>>& named, const nb::dict& given,
               hr::Engine& engine, nb::handle watcher) {
  hr::ViewOptions options;
  const auto take = [&]<class T>(const char* name, T& option) {
    if (given.contains(name)) option = nb::cast<T>(given[name]);
  };
  take("size", options.size);
  take("title", options.title);
  take("xlabel", options.xlabel);
  take("ylabel", options.ylabel);
  take("lines", options.lines);
  take("reduce", options.reduce);
  take("range", options.range);
  take("colors", options.colors);
  take("log", options.log);
  take("logx", options.logx);
  take("logy", options.logy);
  std::vector<hr::Subject> subjects;
  subjects.reserve(named.size());
  for (const auto& [name, array] : named) subjects.push_back({name, array});
  std::string png;
  supervise(watcher, [&](const hr::RunOptions& watch) {
    png = hr::view(subjects, options, {&engine, watch});
  });
  return nb::bytes(png.data(), png.size());
}

}  // namespace

void add_view(nb::module_& module) {
  module.def("view", view);
  module.def("save_picture", [](const nb::bytes& png, const std::filesystem::path& file) {
    hr::save_picture({png.c_str(), png.size()}, file);
  });
}

}  // namespace binding
