// Bytes with no header. What stands for the dataset's name describes them:
// dtype=uint16,shape=-1x512x512,offset=1024.
#include "io/formats/format.hpp"

#include <charconv>
#include <sstream>

#include "io/chunked/sources.hpp"
#include "io/formats/catalog.hpp"

namespace headrace::io {
namespace raw {
namespace {

struct Description {
  std::optional<NumberType> type;
  std::optional<Shape> shape;
  std::optional<std::int64_t> offset;
};

[[noreturn]] void refuse(std::string_view what) {
  fail<ProgramError>(
      "{}; raw bytes are described as in FILE:dtype=uint16,shape=-1x512x512,offset=1024", what);
}

std::int64_t number_in(const std::string& text, std::int64_t least) {
  std::int64_t number = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
  if (error != std::errc() || end != text.data() + text.size() || number < least)
    refuse(fmt::format("'{}' is no length or offset", printable(text)));
  return number;
}

Description parse(std::string text) {
  text = lower_case(text.substr(text.starts_with('/') ? 1 : 0));
  std::erase(text, ' ');
  Description description;
  std::istringstream items(text);
  for (std::string item; std::getline(items, item, ',');) {
    const auto value = item.substr(item.find('=') + 1);
    if (item.starts_with("dtype=")) {
      description.type = find_number_type(value);
      if (!description.type) refuse(fmt::format("'{}' is no dtype", printable(value)));
    } else if (item.starts_with("offset=")) {
      description.offset = number_in(value, 0);
    } else if (item.starts_with("shape=")) {
      std::istringstream lengths(value);
      description.shape.emplace();
      for (std::string length; std::getline(lengths, length, 'x');)
        description.shape->push_back(number_in(length, -1));
    } else {
      refuse(fmt::format("'{}' is no dtype, shape or offset", printable(item)));
    }
  }
  if (!description.type) refuse("the dtype is missing");
  return description;
}

Stored open_bytes(const std::filesystem::path& file, OpenRequest& request) {
  const auto [type, given, offset] = parse(request.name);
  const auto label = printable(fmt::format("{}:{}", file.string(), request.name));
  const auto blob = store_of(file).open(file, request.retention, label);
  auto shape = given.value_or(Shape{-1});
  const auto free = std::ranges::find(shape, -1);
  if (free != shape.end()) *free = 1;
  if (!is_addressable(shape)) refuse("the shape is impossibly large, or has several -1");
  const auto room = blob->bytes() - offset.value_or(0);
  if (free != shape.end())
    *free =
        std::max<std::int64_t>(room, 0) / std::max<std::int64_t>(byte_count(shape, type->dtype), 1);
  // Bytes that are left over most likely mean a slip in the description, unless it knows of others.
  const auto bytes = byte_count(shape, type->dtype);
  if (bytes > room || (bytes < room && (!offset || free != shape.end()))) {
    fail<InputError>("{}: {} of {} takes {} bytes, but the file has {} from its offset on", label,
                     to_string(shape), to_string(type->dtype), bytes, room);
  }
  const ArrayFormat array{{.dtype = type->dtype, .shape = shape, .label = label},
                          blob,
                          Placement::dense(shape, width(type->dtype)),
                          type->is_swapped};
  return stored_in(file, contiguous_source(array, bytes, {{blob, offset.value_or(0), bytes}}));
}

[[noreturn]] std::vector<DatasetInfo> list_bytes(const std::filesystem::path& file) {
  fail<InputError>("{} has no header to list", printable(file.string()));
}

}  // namespace
}  // namespace raw

Format raw_format() {
  return {
      .name = "raw", .extensions = {}, .open = raw::open_bytes, .list_datasets = raw::list_bytes};
}

}  // namespace headrace::io
