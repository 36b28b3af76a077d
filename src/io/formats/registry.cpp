#include <algorithm>

#include "core/errors.hpp"
#include "io/formats/format.hpp"
#include "io/remote/url.hpp"
#include "io/store/tree.hpp"

namespace headrace::io {

// Each folder here defines a function with its own name and `_format`. The build lists them.
#include "generated/formats.inc"

namespace {

std::string extension_of(const std::filesystem::path& file) {
  return lower_case(without_last_slashes(file).extension().native());
}

/// An HDF5 file under such a name would only mislead.
bool is_foreign(std::string_view extension) {
  constexpr std::array all{".bmp",  ".dcm",  ".feather", ".fit",     ".fits", ".fts",  ".gif",
                           ".grb",  ".grb2", ".grib",    ".grib2",   ".gz",   ".jpeg", ".jpg",
                           ".json", ".nii",  ".npz",     ".parquet", ".pdf",  ".png",  ".raw",
                           ".svg",  ".tsv",  ".txt",     ".webp",    ".xls",  ".xlsx", ".zip"};
  return std::ranges::count(all, extension) != 0;
}

}  // namespace

std::span<const Format> formats() {
  static const auto all = all_formats();
  return all;
}

const Format* format_named_by(const std::filesystem::path& file) {
  const auto extension = extension_of(file);
  for (const auto& format : formats()) {
    if (std::ranges::count(format.extensions, extension) != 0) return &format;
  }
  return nullptr;
}

const Format& format_to_write(const std::filesystem::path& file) {
  if (is_foreign(extension_of(file))) {
    fail<ProgramError>(
        "{}: {} files cannot be written; choose .h5, .nc, .zarr, .npy, .tif, .mrc or .csv{}",
        printable(file.string()), extension_of(file),
        extension_of(file) == ".png" ? in_own_words(", or draw it with 'headrace view --png'")
                                     : "");
  }
  const auto* named = format_named_by(file);
  return named != nullptr ? *named : formats().front();
}

const Format& format_to_read(const std::filesystem::path& file) {
  const auto* named = format_named_by(file);
  const auto& of_folders = *std::ranges::find(formats(), true, &Format::is_folder);
  // Each question to a server takes long, so there a name comes first.
  if (is_url(file) ? named == &of_folders : is_array_folder(file)) return of_folders;
  std::string start;
  try {
    const auto blob = store_of(file).open(file, Retention::pinned, {});
    start.resize(std::min(blob->bytes(), KiB));
    blob->reader()->read(0, std::as_writable_bytes(std::span(start)), Route::cached);
  } catch (const InputError&) {
    if (is_url(file) && (named != nullptr || !is_array_folder(file))) throw;
    if (is_url(file)) return of_folders;
    start.clear();  // The format says what is wrong with the file.
  }
  for (const auto& format : formats()) {
    if (format.recognises != nullptr && format.recognises(start)) return format;
  }
  // A server may answer for a folder with a page that lists it.
  if (is_url(file) && start.starts_with('<') && is_array_folder(file)) return of_folders;
  return named != nullptr ? *named : formats().front();
}

const Format* format_described_by(std::string_view name) {
  const bool describes = name.find("dtype=") != std::string_view::npos ||
                         name.find("shape=") != std::string_view::npos;
  return describes ? &*std::ranges::find(formats(), "raw", &Format::name) : nullptr;
}

}  // namespace headrace::io
