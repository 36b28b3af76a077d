#include "io/formats/open.hpp"

#include <mutex>

#include <deque>
#include "io/arrays/join.hpp"
#include "io/arrays/time_order.hpp"
#include "io/formats/format.hpp"
#include "io/remote/url.hpp"
#include "io/store/tree.hpp"

namespace headrace::io {
namespace {

/// Remote files that are being opened at once.
constexpr std::size_t most_expected = 32;

/// Of files that are joined along their first axis. It is by time only where they have times.
enum class Order : std::uint8_t { as_given, by_time };

OpenRequest request_for(const std::vector<std::filesystem::path>& files, std::string_view name,
                        const OpenOptions& options) {
  return {std::string(name),
          {},
          files.size() == 1 ? Retention::pinned : Retention::cached,
          options.allow_missing_sources};
}

StoredPtr open_members(const std::vector<std::filesystem::path>& files, OpenRequest request,
                       bool stack, bool is_series, Order order);

/// Null unless it is text.
StoredPtr open_as_text(const std::filesystem::path& file, const std::string& path) {
  const auto all = format_to_read(file).list_datasets(file);
  const auto info = std::ranges::find(all, path, &DatasetInfo::path);
  if (info == all.end() || info->type != "string") return nullptr;
  const auto [shape, texts] = open_texts(file, *info);
  if (!texts) return nullptr;
  Stored stored{.shape = shape, .texts = texts};
  for (const auto& name : info->dims) stored.dimensions.push_back({name});
  stored.dimensions.resize(stored.shape.size());
  return std::make_shared<const Stored>(std::move(stored));
}

/// `joined` is the name of the axis along which the files are joined, if they are.
StoredPtr open_beside(const std::vector<std::filesystem::path>& files, const std::string& path,
                      const std::string& joined) {
  const auto open = [&](const std::vector<std::filesystem::path>& some, bool stack) {
    return open_members(some, {path, {}, Retention::cached}, stack, false, Order::as_given);
  };
  const auto is_joined = [&](const StoredPtr& first) {
    return files.size() > 1 && std::ranges::count(first->dimensions, joined, &Dimension::name) != 0;
  };
  StoredPtr first;
  try {
    first = open({files[0]}, false);
  } catch (const InputError&) {
    first = open_as_text(files[0], path);
    return first && !is_joined(first) ? first : nullptr;
  }
  if (!first->source) return nullptr;
  if (is_joined(first)) return first->dimensions[0].name == joined ? open(files, false) : nullptr;
  // One that differs from file to file, as the time of a single map does, is true of none.
  if (files.size() > 1 && first->shape.empty() &&
      numbers_of(*first) != numbers_of(*open({files.back()}, false)))
    return nullptr;
  return first;
}

/// Lets an array find what its attributes refer to. What cannot be read is left out, since it must
/// not keep anyone from the values.
void add_surroundings(Stored& stored, const std::string& name, const Format& format, bool stack) {
  if (!format.has_names) return;
  const auto joined = stack || stored.shape.empty() ? "/" : stored.dimensions[0].name;
  stored.open_beside = [files = stored.files, joined,
                        group = ("/" / std::filesystem::path(name)).parent_path()](
                           const std::string& other) -> StoredPtr {
    try {
      return open_beside(files, (group / other).lexically_normal(), joined);
    } catch (const InputError&) {
      return nullptr;
    }
  };
  const auto has_name = [](const Dimension& each) { return !each.name.empty(); };
  if (std::ranges::none_of(stored.dimensions, has_name)) return;
  stored.file_attributes = [files = stored.files]() -> Attributes {
    const auto read = [](const std::filesystem::path& file) {
      const auto reader = format_to_read(file).root_attributes;
      return reader != nullptr ? reader(file) : Attributes();
    };
    try {
      auto first = read(files[0]);
      const auto last = files.size() > 1 ? read(files.back()) : first;
      std::erase_if(first, [&](const auto& entry) {
        return !last.contains(entry.first) || !are_equal(last.at(entry.first), entry.second);
      });
      return first;
    } catch (const InputError&) {
      return {};
    }
  };
}

/// A series of images is a stack, even if it has only one.
StoredPtr open_members(const std::vector<std::filesystem::path>& files, OpenRequest request,
                       bool stack, bool is_series, Order order) {
  std::vector<Stored> parts;
  parts.reserve(files.size());
  const auto* described = format_described_by(request.name);
  std::deque<std::shared_ptr<const void>> expected;
  const Format* format = nullptr;
  for (const auto& each : files) {
    if (!parts.empty()) expected.pop_front();
    while (expected.size() < most_expected && parts.size() + expected.size() < files.size()) {
      const auto next = without_last_slashes(files[parts.size() + expected.size()]);
      const auto* named = format_named_by(next);
      expected.push_back(named != nullptr && named->is_folder ? nullptr
                                                              : store_of(next).expect(next));
    }
    const auto file = without_last_slashes(each);
    const auto& found = format_to_read(file);
    // A dataset may have any name.
    const bool has_header = found.has_names && format_named_by(file) == &found;
    format = described != nullptr && !has_header ? described : &found;
    parts.emplace_back(format->open(file, request)).files = {absolute_place(file)};
  }
  stack = stack || (is_series && parts[0].is_image);
  if (files.size() > 1 && !stack && order == Order::by_time) sort_by_time(parts);
  auto stored = files.size() == 1 && !stack
                    ? std::move(parts[0])
                    : join(parts, stack ? Joining::stack : Joining::concatenate);
  if (format != nullptr) add_surroundings(stored, request.name, *format, stack);
  if (stored.members.empty()) return std::make_shared<const Stored>(std::move(stored));

  // A member that is named twice is one input, and so is read once.
  struct Members {
    std::mutex mutex;
    std::map<std::string, StoredPtr> opened;
  };
  stored.open_member = [=, files = stored.files,
                        members = std::make_shared<Members>()](const std::string& name) {
    const std::scoped_lock lock(members->mutex);
    auto inner = request;
    inner.members.push_back(name);
    auto& member = members->opened[name];
    if (!member) member = open_members(files, inner, stack, is_series, Order::as_given);
    return member;
  };
  return std::make_shared<const Stored>(std::move(stored));
}

}  // namespace

TextArray open_texts(const std::filesystem::path& file, const DatasetInfo& info) {
  const auto read = format_to_read(file).open_texts;
  TextArray array{info.shape.value_or(Shape()), read != nullptr ? read(file, info.path) : nullptr};
  if (array.texts && std::ssize(*array.texts) != element_count(array.shape)) array.shape.pop_back();
  return array;
}

StoredPtr open_arrays(const std::vector<std::filesystem::path>& files, std::string_view name,
                      const OpenOptions& options) {
  auto places = files;
  std::ranges::transform(files, places.begin(), without_secrets);
  return open_members(places, request_for(files, name, options), options.stack, files.size() > 1,
                      Order::as_given);
}

StoredPtr open_matching(const std::filesystem::path& pattern, std::string_view name,
                        const OpenOptions& options) {
  const auto place = without_secrets(pattern);
  const auto files = store_of(place).find(place, options.except);
  return open_members(files, request_for(files, name, options), options.stack,
                      files != std::vector{place}, Order::by_time);
}

StoredPtr open_output(const std::filesystem::path& file, std::string_view name,
                      const OpenOptions& options) {
  auto request = request_for({file}, name, options);
  request.wants_only_stamps = true;
  return open_members({file}, request, false, false, Order::as_given);
}

}  // namespace headrace::io
