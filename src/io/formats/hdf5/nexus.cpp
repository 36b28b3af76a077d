#include "io/formats/hdf5/nexus.hpp"

#include <algorithm>
#include <sstream>

#include "core/cf/packing.hpp"
#include "io/formats/hdf5/attributes.hpp"

namespace headrace::io::hdf5 {
namespace {

/// They are a list, or in older files one string with colons or commas.
std::vector<std::string> axes_in(const Attributes& attributes) {
  const auto found = attributes.find("axes");
  const auto* texts = found == attributes.end()
                          ? nullptr
                          : std::get_if<std::vector<std::string>>(&found->second.values);
  if (texts == nullptr || texts->size() != 1)
    return texts != nullptr ? *texts : std::vector<std::string>();
  auto text = texts->front();
  std::ranges::replace(text, ',', ':');
  std::istringstream stream(text);
  std::vector<std::string> names;
  for (std::string name; std::getline(stream, name, ':');) names.push_back(name);
  return names;
}

}  // namespace

std::vector<std::string> nexus_axes(hid_t file, const std::filesystem::path& path,
                                    const Stored& stored) {
  auto names = axes_in(stored.attributes);
  if (names.empty()) {
    const Handle group(H5Gopen2(file, path.parent_path().c_str(), H5P_DEFAULT));
    if (!group.valid() || H5Aexists(group, "axes") <= 0) return {};
    const auto around = read_attributes(group, stored.label, {"axes", "signal"});
    if (text_of(around, "signal") == path.filename().native()) names = axes_in(around);
  }
  if (names.size() != stored.shape.size()) return {};
  std::ranges::replace(names, std::string("."), std::string());
  return names;
}

Attributes nexus_group(const std::string& signal, const std::vector<std::string>& axes) {
  Attributes attributes{
      {"NX_class", "NXdata"}, {"signal", signal}, {"axes", {axes, {std::ssize(axes)}}}};
  for (std::int32_t axis = 0; axis < std::ssize(axes); ++axis) {
    if (axes[axis] != ".") attributes.emplace(axes[axis] + "_indices", axis);
  }
  return attributes;
}

bool is_of_nexus_group(std::string_view name) {
  return name == "NX_class" || name == "signal" || name == "axes" || name.ends_with("_indices");
}

}  // namespace headrace::io::hdf5
