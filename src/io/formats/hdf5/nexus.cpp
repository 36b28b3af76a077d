#include "io/formats/hdf5/nexus.hpp"

#include <algorithm>
#include <sstream>

#include "core/cf/packing.hpp"
#include "core/errors.hpp"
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

/// A group's members whose attribute of this name passes a test.
template <class Test>
std::vector<std::string> members_with(const Handle& group, const std::string& attribute,
                                      Test passes) {
  std::vector<std::string> names;
  const auto note = [](hid_t, const char* name, const H5L_info_t*, void* list) -> herr_t {
    static_cast<std::vector<std::string>*>(list)->emplace_back(name);
    return 0;
  };
  H5Literate(group, H5_INDEX_NAME, H5_ITER_INC, nullptr, note, &names);
  std::erase_if(names, [&](const std::string& name) {
    const Handle member(H5Oopen(group, name.c_str(), H5P_DEFAULT));
    if (!member.valid() || H5Aexists(member, attribute.c_str()) <= 0) return true;
    const auto found = read_attributes(member, printable(name), {attribute});
    return !found.contains(attribute) || !passes(found);
  });
  return names;
}

/// In older files, the signal itself says that it is the first.
bool is_first_signal(const Attributes& attributes) {
  return std::visit(
      []<class T>(const std::vector<T>& values) {
        if constexpr (std::is_same_v<T, std::string>) {
          return values == std::vector<T>{"1"};
        } else {
          return values == std::vector<T>{1};
        }
      },
      attributes.at("signal").values);
}

/// What leads on from a group towards its signal: the member that it names, or else the only one
/// that can. Empty if there is none.
std::string default_member(const Handle& group, bool is_root) {
  const auto own = read_attributes(group, "a NeXus group", {"NX_class", "default", "signal"});
  const auto kind = text_of(own, "NX_class");
  if (!is_root && !kind.starts_with("NX")) return {};
  for (const auto* name : {"signal", "default"}) {
    if (!text_of(own, name).empty()) return std::string(text_of(own, name));
  }
  const bool is_entry = kind == "NXentry" || kind == "NXsubentry";
  if (kind != "NXdata" && !is_entry && !is_root) return {};
  const auto members =
      kind == "NXdata" ? members_with(group, "signal", is_first_signal)
                       : members_with(group, "NX_class", [&](const Attributes& member) {
                           return text_of(member, "NX_class") == (is_entry ? "NXdata" : "NXentry");
                         });
  return members.size() == 1 ? members[0] : "";
}

}  // namespace

std::optional<std::string> nexus_signal(hid_t file, std::filesystem::path group) try {
  constexpr int most_steps = 16;  // Links may go round.
  for (int step = 0; step < most_steps; ++step) {
    const Handle object(H5Oopen(file, group.c_str(), H5P_DEFAULT));
    if (!object.valid() || H5Iget_type(object) != H5I_GROUP)
      return step > 0 && H5Lexists(file, group.c_str(), H5P_DEFAULT) > 0
                 ? std::optional(group.native())
                 : std::nullopt;
    const auto member = default_member(object, group == "/");
    if (member.empty()) break;
    group /= member;
  }
  return std::nullopt;
} catch (const InputError&) {
  return std::nullopt;  // Then the dataset must be named.
}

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
