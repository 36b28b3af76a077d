#include <algorithm>

#include "core/errors.hpp"
#include "io/formats/format.hpp"

namespace headrace::io {

// Each folder here defines a function with its own name and `_format`. The build lists them.
#include "generated/formats.inc"

std::span<const Format> formats() {
  static const auto all = all_formats();
  return all;
}

const Format* format_named_by(const std::filesystem::path& file) {
  const auto extension = lower_case(file.extension().native());
  for (const auto& format : formats()) {
    if (std::ranges::count(format.extensions, extension) != 0) return &format;
  }
  return nullptr;
}

const Format& format_to_write(const std::filesystem::path& file) {
  const auto* named = format_named_by(file);
  return named != nullptr ? *named : formats().front();
}

const Format& format_to_read(const std::filesystem::path& file) {
  constexpr std::int64_t longest_signature = 16;
  std::string start;
  try {
    const auto blob = store_of(file).open(file, Retention::pinned, {});
    start.resize(std::min(blob->bytes(), longest_signature));
    blob->reader()->read(0, std::as_writable_bytes(std::span(start)), Route::cached);
  } catch (const InputError&) {
    start.clear();  // The format says what is wrong with the file.
  }
  const auto found = std::ranges::find_if(
      formats(), [&](const Format& format) { return start.starts_with(format.signature); });
  return found != formats().end() ? *found : format_to_write(file);
}

}  // namespace headrace::io
