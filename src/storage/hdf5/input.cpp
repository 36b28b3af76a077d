#include "storage/hdf5/input.hpp"

#include <algorithm>
#include <map>

#include "storage/hdf5/attributes.hpp"
#include "storage/hdf5/listing.hpp"
#include "storage/hdf5/readers.hpp"
#include "storage/hdf5/scales.hpp"
#include "storage/join.hpp"

namespace headrace::storage::hdf5 {
namespace {

namespace fs = std::filesystem;

/// Without its dimensions.
Stored open_values(const Request& request) {
  const auto field = request.field();
  Stored stored{.label = request.label(), .shape = request.shape(field), .members = field.members};
  if (field.dtype || field.members.empty()) stored.source = open_source(request);
  try {
    stored.attributes = read_attributes(request.dataset->id, request.dataset->label);
  } catch (const InputError& error) {
    stored.unread_attributes = error.what();
  }
  return stored;
}

/// A coordinate that cannot be used must not keep anyone from the values, so it is left out.
void add_coordinate(Dimension& dimension, const Request& of, const std::string& scale,
                    std::int64_t length) {
  try {
    const auto dataset = std::make_shared<const Dataset>(of.dataset->id, scale);
    if (dataset->shape != Shape{length}) {
      // netCDF does not store the records of a variable that were never written.
      if (dataset->shape && dataset->shape->size() == 1 && (*dataset->shape)[0] > length) {
        dimension.warning = fmt::format(
            "{} holds only {} of the {} entries of its dimension {}, and is read that short",
            of.label(), length, (*dataset->shape)[0], printable(dimension.name));
      }
      return;
    }
    if (auto texts = read_texts(*dataset)) {
      dimension.texts = std::make_shared<const std::vector<std::string>>(std::move(*texts));
      return;
    }
    auto stored = open_values({dataset, {}, Tenure::lent, of.allow_missing_sources});
    if (stored.source && stored.shape.size() == 1 && !is_bare_dimension(stored.attributes))
      dimension.coordinate = std::make_shared<const Stored>(std::move(stored));
  } catch (const InputError&) {
    return;
  }
}

Stored open_one(const fs::path& file, std::string& path, Request request) {
  const auto id = open_file(file);
  if (path.empty()) path = only_numeric_dataset(id);
  require_dataset(id, path);
  request.dataset = std::make_shared<const Dataset>(id, path);
  auto stored = open_values(request);
  for (const auto& axis : named_axes(*request.dataset, stored.attributes)) {
    auto& dimension = stored.dimensions.emplace_back(Dimension{axis.name});
    if (!axis.scale.empty())
      add_coordinate(dimension, request, axis.scale, stored.shape[stored.dimensions.size() - 1]);
  }
  stored.dimensions.resize(stored.shape.size());
  if (!request.members.empty()) stored.attributes.clear();  // They describe the whole record.
  return stored;
}

StoredPtr open_members(const std::vector<fs::path>& files, std::string path,
                       const OpenOptions& options, const std::vector<std::string>& members) {
  const Lock lock;
  const Request request{nullptr, members, files.size() == 1 ? Tenure::kept : Tenure::lent,
                        options.allow_missing_sources};
  const auto open = [&](std::size_t i) { return open_one(files[i], path, request); };
  auto stored =
      files.size() == 1 && !options.stack
          ? open(0)
          : join(files.size(), open, options.stack ? Joining::stack : Joining::concatenate);
  for (const auto& file : files) stored.files.push_back(fs::absolute(file));
  if (stored.members.empty()) return std::make_shared<const Stored>(std::move(stored));

  // A member that is named twice is one input, and so is read once.
  const auto opened = std::make_shared<std::map<std::string, StoredPtr>>();
  stored.open_member = [=, files = stored.files](const std::string& name) {
    const Lock member_lock;
    auto inner = members;
    inner.push_back(name);
    auto& member = (*opened)[name];
    if (!member) member = open_members(files, path, options, inner);
    return member;
  };
  return std::make_shared<const Stored>(std::move(stored));
}

}  // namespace

StoredPtr open_datasets(const std::vector<fs::path>& files, std::string_view name,
                        const OpenOptions& options) {
  return open_members(files,
                      fmt::format("{}{}", name.empty() || name.starts_with('/') ? "" : "/", name),
                      options, {});
}

Dimension open_scale(const fs::path& file, const std::string& path) {
  const Lock lock;
  const Request scale{std::make_shared<const Dataset>(open_file(file), path)};
  Dimension dimension;
  add_coordinate(dimension, scale, path, scale.dataset->shape.value().at(0));
  return dimension;
}

}  // namespace headrace::storage::hdf5
