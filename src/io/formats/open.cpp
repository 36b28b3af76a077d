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

/// A series of images is a stack, even if it has only one.
StoredPtr open_members(const std::vector<std::filesystem::path>& files, OpenRequest request,
                       bool stack, bool is_series, Order order) {
  std::vector<Stored> parts;
  parts.reserve(files.size());
  const auto* described = format_described_by(request.name);
  std::deque<std::shared_ptr<const void>> expected;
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
    parts
        .emplace_back(
            (described != nullptr && !has_header ? *described : found).open(file, request))
        .files = {absolute_place(file)};
  }
  stack = stack || (is_series && parts[0].is_image);
  if (files.size() > 1 && !stack && order == Order::by_time) sort_by_time(parts);
  auto stored = files.size() == 1 && !stack
                    ? std::move(parts[0])
                    : join(parts, stack ? Joining::stack : Joining::concatenate);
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
