// MRC, of electron microscopy. Its voxel size becomes coordinates, so that it follows what a
// program does to the axes.
#include "io/formats/format.hpp"

#include <cmath>

#include "graph/build/creation.hpp"
#include "graph/build/reduce.hpp"
#include "graph/build/term.hpp"
#include "graph/inputs.hpp"
#include "io/chunked/sources.hpp"
#include "io/formats/catalog.hpp"
#include "io/formats/mrc/header.hpp"
#include "io/formats/results/attributes.hpp"
#include "io/formats/results/axes.hpp"
#include "io/formats/results/flat_file.hpp"

namespace headrace::io {
namespace mrc {
namespace {

constexpr std::string_view axis_names = "xyz";
constexpr const char* voxel_size_key = "voxel_size";

std::pair<BlobPtr, Header> open_header(const std::filesystem::path& file, Retention retention) {
  const auto label = printable(file.string());
  const auto blob = store_of(file).open(file, retention, label);
  return about(label, [&] {
    std::string start(std::min(blob->bytes(), header_bytes), '\0');
    blob->reader()->read(0, std::as_writable_bytes(std::span(start)), Route::cached);
    const auto header = parse_header(start);
    if (header.data_bytes() > blob->bytes() - header.data_offset)
      fail<InputError>("it is truncated: its data of shape {} would lie past the end",
                       to_string(header.shape));
    return std::pair(blob, header);
  });
}

/// How many of the last axes are those of space.
std::size_t spatial_axes(const Header& header) {
  return header.shape.size() == 2 || header.is_image_stack ? 2 : 3;
}

Attributes attributes_of(const Header& header) {
  auto attributes = header.stamps;
  attributes.emplace(
      voxel_size_key,
      Attribute(std::vector(header.voxel_size.begin(), header.voxel_size.end()), {3}));
  return attributes;
}

/// Each chunk is some rows of one section.
std::shared_ptr<const Source> nibble_source(ArrayFormat array, const Header& header) {
  const auto rank = header.shape.size();
  const auto height = header.shape[rank - 2];
  const auto rows = std::clamp<std::int64_t>(MiB / header.shape.back(), 1, height);
  auto& chunks = array.layout.chunks = Shape(rank - 2, 1);
  chunks.insert(chunks.end(), {rows, header.shape.back()});
  array.placement = Placement::dense(chunks, 1);
  const auto locate = [=, steps = pitches(header.shape)](std::span<WantedChunk> batch) {
    for (auto& [chunk, stored] : batch) {
      const auto present = std::min(rows, height - chunk.origin[rank - 2]);
      stored = {
          header.data_offset + dot(chunk.origin, steps) / header.shape.back() * header.row_bytes(),
          present * header.row_bytes()};
      stored->cut_bytes = (rows - present) * header.shape.back();
    }
    return batch.size();
  };
  const auto bytes = element_count(chunks);
  return chunked_source(
      std::move(array),
      {FilterChain({{&nibble_rows_codec, {static_cast<unsigned>(header.shape.back())}}}), bytes,
       locate});
}

Stored open_array(const std::filesystem::path& file, OpenRequest& request) {
  const auto [blob, header] = open_header(file, request.retention);
  const ArrayFormat array{
      {.dtype = header.type.dtype, .shape = header.shape, .label = printable(file.string())},
      blob,
      Placement::dense(header.shape, width(header.type.dtype)),
      header.type.is_swapped};
  auto stored =
      stored_in(file, header.has_nibbles
                          ? nibble_source(array, header)
                          : contiguous_source(array, header.data_bytes(),
                                              {{blob, header.data_offset, header.data_bytes()}}));
  stored.attributes = attributes_of(header);
  stored.is_image = header.shape.size() == 2;
  for (std::size_t i = 0; i < spatial_axes(header); ++i) {
    const auto [axis, along] = std::pair(header.shape.size() - 1 - i, header.axes.at(i));
    if (header.voxel_size.at(along) == 0) continue;
    stored.dimensions[axis].name = axis_names[along];
    set_even_coordinate(stored, axis, header.origin.at(along), header.voxel_size.at(along),
                        "angstrom");
  }
  return stored;
}

std::vector<DatasetInfo> list_array(const std::filesystem::path& file) {
  const auto header = open_header(file, Retention::pinned).second;
  return {{.path = "/",
           .type = std::string(to_string(header.type.dtype)),
           .shape = header.shape,
           .stored_bytes = static_cast<std::uint64_t>(header.data_bytes()),
           .attributes = attributes_of(header)}};
}

std::vector<Oddity> list_oddities(const std::filesystem::path& file) {
  const auto header = open_header(file, Retention::pinned).second;
  std::vector<Oddity> all;
  if (header.data_offset > header_bytes) all.push_back({"/@extended_header", "is not read"});
  if (header.has_a_crystal)
    all.push_back({"/@crystal", "is a space group or cell that is not read"});
  return all;
}

/// 0 unless they are of length.
double angstroms_in(const std::string& units) {
  const std::map<std::string, double> all{
      {"angstrom", 1}, {"Å", 1},    {"nanometer", 10},   {"nm", 10}, {"micrometer", 1e4},
      {"um", 1e4},     {"µm", 1e4}, {"millimeter", 1e7}, {"mm", 1e7}};
  return all.contains(units) ? all.at(units) : 0;
}

/// One point has no step, so an axis of length 1 has the voxel size of the input that it is from.
std::optional<Spacing> spacing_of_point(const graph::Axis& axis, const FlatRequest& request) {
  const auto along = axis.name.size() == 1 ? axis_names.find(axis.name) : std::string::npos;
  if (along == std::string::npos || !axis.coordinate || axis.coordinate->shape[0] != 1 ||
      text_of(inherited_attributes(*axis.coordinate), "units") != "angstrom")
    return std::nullopt;
  for (const auto& input : graph::stored_inputs({request.node})) {
    const auto found = input->attributes.find(voxel_size_key);
    if (found == input->attributes.end()) continue;
    const auto* sizes = std::get_if<std::vector<double>>(&found->second.values);
    if (sizes != nullptr && sizes->size() == 3)
      return Spacing{ops::to_double(graph::known_values(request.compute(axis.coordinate))->at(0)),
                     sizes->at(along), "angstrom"};
  }
  return std::nullopt;
}

void set_geometry(Header& header, const FlatRequest& request) {
  const auto axes = labelled_axes(request.node, header.shape.size(), request.options);
  std::string names;
  for (auto axis = axes.rbegin(); axis != axes.rend() && names.size() < 3; ++axis)
    names += axis->name.size() == 1 ? axis->name[0] : '?';
  if (request.options.is_copy && std::ranges::is_permutation(names, axis_names))
    std::ranges::transform(names, header.axes.begin(), [](char name) { return name - 'x'; });
  for (std::size_t i = 0; i < names.size(); ++i) {
    const auto& axis = axes[axes.size() - 1 - i];
    auto spacing = spacing_of(axis, request.compute);
    if (!spacing) spacing = spacing_of_point(axis, request);
    if (!spacing) continue;
    // MRC has no descending axes, so such a volume is mirrored within its box.
    const auto span =
        spacing->step * static_cast<double>(header.shape.end()[-1 - static_cast<int>(i)] - 1);
    const auto unit = angstroms_in(spacing->units);
    header.voxel_size.at(header.axes.at(i)) = std::abs(spacing->step) * unit;
    header.origin.at(header.axes.at(i)) = (spacing->first + std::min(span, 0.0)) * unit;
  }
  auto& size = header.voxel_size;
  // An axis of pictures has no size of its own.
  header.is_image_stack |=
      header.shape.size() == 3 && size[2] == 0 && size[0] > 0 && header.shape[0] > 1;
  if (size[2] == 0) size[2] = size[0];
  const auto given = request.options.attrs.find(voxel_size_key);
  if (given == request.options.attrs.end()) return;
  std::visit(
      [&]<class T>(const std::vector<T>& values) {
        if constexpr (std::is_arithmetic_v<T>) {
          const bool suits = (values.size() == 1 || values.size() == 3) &&
                             std::ranges::all_of(values, [](double value) {
                               return value >= 0 && std::isfinite(value);
                             });
          for (std::size_t i = 0; suits && i < 3; ++i)
            size.at(i) = static_cast<double>(values[i % values.size()]);
          if (suits) return;
        }
        fail<ProgramError>("{}: a voxel_size is one length in angstroms, or three for x, y and z",
                           request.label);
      },
      given->second.values);
}

FlatFile lay_out(const FlatRequest& request) {
  const auto& shape = request.node->shape;
  const auto given = request.node->dtype;
  const auto dtype = given == DType::boolean ? DType::int8
                     : given == DType::uint8 ? DType::uint16
                                             : given;
  if (!has_mode(dtype))
    fail<ProgramError>("{} cannot hold {}; cast to {}", request.label, to_string(given),
                       is_complex(given) ? "complex64" : "float32, float16, int16, uint16 or int8");
  if (shape.size() < 2 || shape.size() > 4 || element_count(shape) == 0 ||
      std::max({shape.back(), shape.end()[-2],
                element_count(shape) / shape.back() / shape.end()[-2]}) > INT32_MAX) {
    fail<ProgramError>(
        "{} cannot hold an array of shape {}: it takes two to four axes, with 1 to 2**31 - 1 "
        "columns, rows and sections",
        request.label, to_string(shape));
  }
  Header header{.type = {dtype}, .shape = shape, .stamps = request.stamps};
  header.is_image_stack = shape.size() == 3 && lower_case(request.label).ends_with(".mrcs");
  set_geometry(header, request);
  const auto values = graph::cast(request.node, dtype);
  FlatFile file{{{values, header_bytes}}, [text = header_text(header)](const File& to) {
                  to.write(0, std::as_bytes(std::span(text)));
                }};
  // Viewers set their contrast by these.
  constexpr std::array statistics{"min", "max", "mean", "std"};
  if (is_complex(dtype)) return file;
  const auto all = graph::cast(graph::without_labels(values), DType::float32);
  for (std::size_t i = 0; i < statistics.size(); ++i)
    file.values.push_back({graph::reduce(statistics.at(i), all, {}), statistics_offsets.at(i)});
  return file;
}

}  // namespace
}  // namespace mrc

Format mrc_format() {
  return {.name = "MRC",
          .extensions = {".mrc", ".mrcs", ".map", ".rec", ".st", ".ali"},
          .recognises = mrc::recognises,
          .open = mrc::open_array,
          .list_datasets = mrc::list_array,
          .list_oddities = mrc::list_oddities,
          .begin = [](const std::filesystem::path& file, graph::Compute compute) {
            return begin_flat_file(
                {"an MRC file", mrc::recognises, mrc::lay_out, true, mrc::voxel_size_key}, file,
                compute);
          }};
}

}  // namespace headrace::io
