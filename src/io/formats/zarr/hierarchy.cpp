#include "io/formats/zarr/hierarchy.hpp"

#include "core/errors.hpp"
#include "io/formats/results/checks.hpp"
#include "io/formats/zarr/codecs.hpp"
#include "io/remote/remote_store.hpp"
#include "io/remote/url.hpp"

namespace headrace::io::zarr {
namespace {

namespace fs = std::filesystem;

constexpr std::int64_t most_document_bytes = 64 * MiB;
constexpr std::int64_t deepest_group = 64;

std::string prefix_of(const std::string& path) {
  return path.size() <= 1 ? "" : path.substr(1) + '/';
}

TreePtr open_tree(const fs::path& store) {
  if (std::error_code absent; fs::is_directory(store, absent)) return folder_tree(store);
  const auto suffix = lower_case(store.extension().native());
  if (is_url(store) && (suffix == ".zarr" || (suffix != ".zip" && is_array_folder(store))))
    return remote_tree(store);
  const auto label = printable(store.string());
  auto file = store_of(store).open(store, Retention::cached, label);
  if (suffix == ".zarr") {
    std::string start(std::min<std::int64_t>(file->bytes(), 2), '\0');
    file->reader()->read(0, std::as_writable_bytes(std::span(start)), Route::cached);
    if (start != "PK")
      fail<InputError>("{} is not a Zarr store, which is a folder or a zip file", label);
  }
  return about(label, [&] { return zip_tree(std::move(file)); });
}

/// Of a level of an image. It may not lead out of that.
std::string level_path(const std::string& image, const Json& level) {
  try {
    return normal_path(image + '/' + text_in(member(level, "path")));
  } catch (const ProgramError&) {
    throw InputError("the path of one of its levels leads outside it");
  }
}

Attribute fill_attribute(const FillValue& fill, DType dtype) {
  const auto value = ops::decode(fill.data(), dtype);
  if (is_inexact(dtype)) return {std::vector{ops::to_double(value)}, {}, dtype};
  const auto whole = std::get<ops::Integer>(value);
  if (kind_of(dtype) == Kind::signed_integer)
    return {std::vector{static_cast<std::int64_t>(whole)}, {}, dtype};
  return {std::vector{static_cast<std::uint64_t>(whole)}, {}, dtype};
}

std::optional<double> transformation(const Json& all, const char* kind, std::size_t axis) {
  for (const auto& each : all) {
    if (const auto& values = member(each, kind); values.is_array() && axis < values.size())
      return real_in(values[axis]);
  }
  return std::nullopt;
}

}  // namespace

const Json& Node::image() const {
  const auto& all =
      member(version == 3 && attributes.contains("ome") ? member(attributes, "ome") : attributes,
             "multiscales");
  const bool has_levels = !is_array && all.is_array() && !all.empty() &&
                          member(all[0], "datasets").is_array() &&
                          !member(all[0], "datasets").empty();
  return has_levels ? all[0] : member(Json(), "");
}

Hierarchy::Hierarchy(const fs::path& store) : Catalog(store), tree_(open_tree(store)) {}

Json Hierarchy::read_document(const std::string& path, const char* name, BlobPtr& blob) const {
  const auto where = label(path.empty() ? "/" : path);
  return about(fmt::format("{}: {}", where, name), [&] {
    blob = tree_->find_metadata(prefix_of(path) + name, where);
    if (!blob) return Json();
    if (blob->bytes() > most_document_bytes) throw InputError("it is impossibly large");
    std::string text(blob->bytes(), '\0');
    blob->reader()->read(0, std::as_writable_bytes(std::span(text)), Route::cached);
    auto json = parse_json(text);
    if (!json.is_object()) throw InputError("it is no JSON object");
    return json;
  });
}

std::optional<Node> Hierarchy::node(const std::string& path) const {
  for (const auto* name : {"zarr.json", ".zarray", ".zgroup"}) {
    Node node{.version = *name == '.' ? 2 : 3};
    node.document = read_document(path, name, node.blob);
    if (!node.blob) continue;
    const auto kind = node.version == 3 ? text_in(member(node.document, "node_type")) : name + 2;
    if (member(node.document, "zarr_format") != node.version ||
        (kind != "array" && kind != "group"))
      fail<InputError>("{}: {} is that of no array or group of Zarr {}",
                       label(path.empty() ? "/" : path), name, node.version);
    node.is_array = kind == "array";
    BlobPtr unused;
    const auto attributes = node.version == 3 ? member(node.document, "attributes")
                                              : read_document(path, ".zattrs", unused);
    if (attributes.is_object()) node.attributes = attributes;
    return node;
  }
  return std::nullopt;
}

std::vector<std::string> Hierarchy::consolidated_children(const std::string& path) const {
  const auto root = node({});
  if (!root) return {};
  BlobPtr unused;
  const auto summary = root->version == 3 ? member(root->document, "consolidated_metadata")
                                          : read_document({}, ".zmetadata", unused);
  if (!member(summary, "metadata").is_object())
    fail<InputError>(
        "{} cannot be listed, since HTTP has no listings and it has no consolidated metadata; name "
        "an array that it holds",
        label("/"));
  std::set<std::string> names;
  const auto prefix = prefix_of(path);
  for (const auto& entry : member(summary, "metadata").items()) {
    const auto key = root->version == 3 ? entry.key() + '/' : entry.key();
    const auto end = key.find('/', prefix.size());
    if (key.starts_with(prefix) && end != std::string::npos)
      names.insert(key.substr(prefix.size(), end - prefix.size()));
  }
  return {names.begin(), names.end()};
}

BlobPtr Hierarchy::document(const std::string& key) const {
  return tree_->find_metadata(key, label("/"));
}

std::vector<std::string> Hierarchy::children(const std::string& path) const {
  const auto listed =
      about(label(path.empty() ? "/" : path), [&] { return tree_->branches(prefix_of(path)); });
  auto names = listed ? *listed : consolidated_children(path);
  std::erase_if(names, [](const std::string& name) {
    return name.find_first_not_of('.') == std::string::npos;
  });
  return names;
}

void Hierarchy::walk(
    const std::string& path,
    const std::function<void(const std::string&, const Node&, const std::string&)>& visit) const {
  std::optional<Node> found;
  std::vector<std::string> names;
  try {
    found = node(path);
    if (std::ranges::count(path, '/') > deepest_group)
      fail<InputError>("{} is nested impossibly deep", label(path));
    // Some writers make no groups on the way to an array.
    if (!found || !found->is_array) names = children(path);
  } catch (const InputError& error) {
    return visit(path, {.is_array = true}, error.what());
  }
  if (found) visit(path, *found, {});
  for (const auto& name : names) walk(fmt::format("{}/{}", path, name), visit);
}

std::vector<std::string> Hierarchy::paths() const {
  std::vector<std::string> all;
  bool is_store = false;
  walk({}, [&](const std::string& path, const Node& node, const std::string& problem) {
    if (path.empty() && !problem.empty()) throw InputError(problem);
    if (node.is_array) all.push_back(path.empty() ? "/" : path);
    is_store = true;
  });
  if (!is_store)
    fail<InputError>("{} is not a Zarr store: it has no zarr.json, .zarray or .zgroup", label("/"));
  return all;
}

std::optional<Hierarchy::Array> Hierarchy::array(const std::string& path) const {
  const auto found = node(path);
  if (!found || !found->is_array) return std::nullopt;
  Array array{{tree_, prefix_of(path), found->blob, label(path)}, about(label(path), [&] {
                return parse_array(found->version, found->document, found->attributes);
              })};
  auto& metadata = array.metadata;
  for (auto group = path; group.size() > 1;) {
    group.resize(group.rfind('/'));
    if (!images_.contains(group)) images_[group] = node(group).value_or(Node()).image();
    const auto& image = images_[group];
    for (const auto& level : member(image, "datasets")) {
      if (fmt::format("{}/{}", group, text_in(member(level, "path"))) != path) continue;
      metadata.fill_marks_missing = false;
      if (const auto& axes = member(image, "axes");
          axes.is_array() && axes.size() == metadata.shape.size())
        array.axes = axes;
      array.transformations = member(level, "coordinateTransformations");
    }
  }
  if (metadata.dims.empty())
    std::transform(array.axes.begin(), array.axes.end(), std::back_inserter(metadata.dims),
                   name_in);
  if (metadata.fill_marks_missing)
    metadata.attributes.emplace("_FillValue",
                                fill_attribute(*metadata.fill, metadata.number.dtype));
  return array;
}

std::optional<DatasetInfo> Hierarchy::describe(const std::string& path) const {
  const auto found = array(path);
  if (!found) return std::nullopt;
  const auto& metadata = found->metadata;
  return DatasetInfo{.path = path,
                     .type = metadata.type,
                     .shape = metadata.shape,
                     .chunks = metadata.chunks,
                     .filters = metadata.filters.names(),
                     .dims = metadata.dims,
                     .attributes = metadata.attributes,
                     .shards = metadata.shards};
}

Stored Hierarchy::values(const std::string& path) const {
  const auto [place, metadata, axes, transformations] = array(path).value();
  if (!metadata.obstacle.empty()) fail<InputError>("{}: {}", place.label, metadata.obstacle);
  if (metadata.type == "string")
    fail<InputError>("{} holds string values, which are not numbers of any dtype", place.label);
  auto stored =
      stored_in(file, array_source(place, metadata), hash_of(std::as_bytes(std::span(path)), 0));
  // Each array is a place of its own, unless they share a zip file.
  if (const auto folder = without_last_slashes(file / place.prefix);
      place.document->is_remote() || Stamp::of(folder))
    stored.datasets = {stored.id = id_of_place(folder)};
  stored.attributes = metadata.attributes;
  for (std::size_t axis = 0; axis < metadata.dims.size(); ++axis)
    stored.dimensions[axis].name = metadata.dims[axis];
  for (std::size_t axis = 0; axis < axes.size(); ++axis) {
    const auto unit = text_in(member(axes[axis], "unit"));
    if (const auto scale = transformation(transformations, "scale", axis); scale && !unit.empty())
      set_even_coordinate(stored, axis,
                          transformation(transformations, "translation", axis).value_or(0), *scale,
                          unit);
  }
  return stored;
}

Texts Hierarchy::texts(const std::string& path) const {
  const auto found = array(path);
  if (!found || found->metadata.type != "string") return nullptr;
  return about(label(path), [&] {
    if (!found->metadata.obstacle.empty()) throw InputError(found->metadata.obstacle);
    return read_texts(found->place, found->metadata);
  });
}

std::uint64_t Hierarchy::stored_bytes(const std::string& path) const {
  return about(label(path), [&] { return tree_->bytes(prefix_of(path)); });
}

std::optional<std::string> Hierarchy::image_array(const std::string& path) const {
  const auto found = node(path);
  if (!found) return std::nullopt;
  if (!found->image().is_null())
    return about(label(path.empty() ? "/" : path),
                 [&] { return level_path(path, found->image().at("datasets")[0]); });
  // bioformats2raw numbers the images of a file.
  const auto& own =
      found->attributes.contains("ome") ? member(found->attributes, "ome") : found->attributes;
  return own.contains("bioformats2raw.layout") && !node(path + "/1") ? image_array(path + "/0")
                                                                     : std::nullopt;
}

}  // namespace headrace::io::zarr
