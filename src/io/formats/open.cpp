#include "io/formats/open.hpp"

#include <mutex>

#include "io/arrays/join.hpp"
#include "io/arrays/time_order.hpp"
#include "io/formats/format.hpp"

namespace headrace::io {
namespace {

StoredPtr open_members(const std::vector<std::filesystem::path>& files, OpenRequest request,
                       bool stack, Order order) {
  std::vector<Stored> parts;
  parts.reserve(files.size());
  for (const auto& file : files)
    parts.emplace_back(format_to_read(file).open(file, request)).files = {absolute(file)};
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
    if (!member) member = open_members(files, inner, stack, Order::as_given);
    return member;
  };
  return std::make_shared<const Stored>(std::move(stored));
}

}  // namespace

StoredPtr open_arrays(const std::vector<std::filesystem::path>& files, std::string_view name,
                      const OpenOptions& options, Order order) {
  return open_members(files,
                      {std::string(name),
                       {},
                       files.size() == 1 ? Retention::pinned : Retention::cached,
                       options.allow_missing_sources},
                      options.stack, order);
}

}  // namespace headrace::io
