// NumPy's file of one array. It has no names, so that of a dataset is ignored.
#include "io/formats/format.hpp"

#include "io/chunked/sources.hpp"
#include "io/formats/catalog.hpp"
#include "io/formats/npy/header.hpp"
#include "io/formats/results/flat_file.hpp"

namespace headrace::io {
namespace npy {
namespace {

struct Opened {
  BlobPtr blob;
  Header header;
};

Opened open_header(const std::filesystem::path& file, Retention retention) {
  const auto label = printable(file.string());
  const auto blob = store_of(file).open(file, retention, label);
  try {
    std::string start(std::min(blob->bytes(), most_header_bytes), '\0');
    blob->reader()->read(0, std::as_writable_bytes(std::span(start)), Route::cached);
    const auto header = parse_header(start);
    if (byte_count(header.shape, header.dtype) > blob->bytes() - header.bytes)
      throw InputError("it is truncated: its data would lie past the end");
    return {blob, header};
  } catch (const InputError& error) {
    fail<InputError>("{}: {}", label, error.what());
  }
}

/// The planner takes an array in one piece to be in C order. So this one has chunks for it instead,
/// each of which is a stretch of the file, and costs a transposition.
void lay_out_as_fortran(ArrayFormat& array) {
  auto& layout = array.layout;
  const Shape reversed(layout.shape.rbegin(), layout.shape.rend());
  array.placement = Placement::dense(reversed, width(layout.dtype));
  std::ranges::reverse(array.placement.pitches);
  layout.chunks = leading_box(reversed, gather_bytes / width(layout.dtype));
  std::ranges::reverse(layout.chunks);
  layout.codec_ns_per_byte = 0.3;
  layout.method = "in Fortran order, read in parallel";
}

Stored open_array(const std::filesystem::path& file, OpenRequest& request) {
  const auto [blob, header] = open_header(file, request.retention);
  const auto bytes = byte_count(header.shape, header.dtype);
  ArrayFormat array{
      {.dtype = header.dtype, .shape = header.shape, .label = printable(file.string())},
      blob,
      Placement::dense(header.shape, width(header.dtype)),
      header.is_swapped};
  if (header.is_fortran && header.shape.size() > 1 && bytes > 0) lay_out_as_fortran(array);
  auto stored = stored_in(file, contiguous_source(array, bytes, {{blob, header.bytes, bytes}}));
  stored.attributes = header.stamps;
  return stored;
}

std::vector<DatasetInfo> list_array(const std::filesystem::path& file) {
  const auto header = open_header(file, Retention::pinned).header;
  return {{.path = "/",
           .type = std::string(to_string(header.dtype)),
           .shape = header.shape,
           .stored_bytes = static_cast<std::uint64_t>(byte_count(header.shape, header.dtype)),
           .attributes = header.stamps}};
}

bool recognises(std::string_view start) { return start.starts_with(signature); }

FlatFile lay_out(const FlatRequest& request) {
  const auto header = header_text(request.node->dtype, request.node->shape, request.stamps);
  return {{{request.node, std::ssize(header)}},
          [header](const File& file) { file.write(0, std::as_bytes(std::span(header))); }};
}

}  // namespace
}  // namespace npy

Format npy_format() {
  return {.name = "npy",
          .extensions = {".npy"},
          .recognises = npy::recognises,
          .open = npy::open_array,
          .list_datasets = npy::list_array,
          .begin = [](const std::filesystem::path& file, graph::Compute compute) {
            return begin_flat_file({"a .npy file", npy::recognises, npy::lay_out}, file, compute);
          }};
}

}  // namespace headrace::io
