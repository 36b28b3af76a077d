// TIFF. libtiff reads the structure, and the workers decode the strips and tiles.
#include "io/formats/format.hpp"

#include "io/arrays/mosaic.hpp"
#include "io/formats/catalog.hpp"
#include "io/formats/tiff/series.hpp"
#include "io/formats/tiff/writer.hpp"

namespace headrace::io {
namespace tiff {
namespace {

/// The first axes of the series that only count pages, and then those of a page.
Shape paged_shape(const Series& series) {
  const auto page = series.pages[0].format.shape();
  const auto pages = element_count(series.shape) / element_count(page);
  auto shape = series.shape;
  while (!shape.empty() &&
         (element_count(shape) > pages || shape.size() + page.size() > series.shape.size()))
    shape.pop_back();
  if (element_count(shape) != pages) shape = {pages};
  shape.insert(shape.end(), page.begin(), page.end());
  return shape;
}

Shape chunks_of(const Series& series, std::size_t rank) {
  auto chunks = series.pages[0].format.chunks();
  chunks.insert(chunks.begin(), rank - chunks.size(), 1);
  return chunks;
}

std::shared_ptr<const Source> plain_source(const Series& series, ArrayFormat array) {
  std::vector<Extent> extents;
  for (const auto& page : series.pages) {
    for (const auto& [offset, bytes] : page.stretches) {
      if (extents.empty() || extents.back().offset + extents.back().bytes != offset)
        extents.push_back({array.blob, offset, 0});
      extents.back().bytes += bytes;
    }
  }
  array.placement = Placement::dense(series.shape, width(array.layout.dtype));
  const auto bytes = byte_count(series.shape, array.layout.dtype);
  return contiguous_source(std::move(array), bytes, std::move(extents));
}

/// A file has its strips and tiles in the C order of the grid of chunks.
std::shared_ptr<const Source> coded_source(const Series& series, ArrayFormat array) {
  const auto& format = series.pages[0].format;
  const auto whole = array.layout;
  const auto shape = array.layout.shape = paged_shape(series);
  const auto chunks = array.layout.chunks = chunks_of(series, shape.size());
  array.placement = Placement::dense(chunks, width(whole.dtype));
  array.swapped &= format.predictor == 1;
  std::vector<Stretch> stretches;
  for (const auto& page : series.pages)
    stretches.insert(stretches.end(), page.stretches.begin(), page.stretches.end());
  const auto rows = shape.size() - (format.samples > 1 && !format.is_planar ? 3 : 2);
  const auto cut_pitch = format.is_tiled ? 0 : array.placement.pitches[rows];
  auto locate = [=, stretches = std::move(stretches)](std::span<WantedChunk> batch) {
    for (auto& [chunk, stored] : batch) {
      std::int64_t number = 0;
      for (std::size_t axis = 0; axis < shape.size(); ++axis)
        number = number * ceil_div(shape[axis], chunks[axis]) + chunk.origin[axis] / chunks[axis];
      stored = {stretches[number].offset, stretches[number].bytes};
      stored->cut_bytes =
          std::max<std::int64_t>(chunk.origin[rows] + chunks[rows] - shape[rows], 0) * cut_pitch;
    }
    return batch.size();
  };
  auto source = chunked_source(
      std::move(array), {format.filters(), byte_count(chunks, whole.dtype), std::move(locate)});
  if (shape == series.shape) return source;
  return make_mosaic(
      {.dtype = whole.dtype, .shape = whole.shape, .label = whole.label, .method = "reshaped"},
      {{source, solid_lattice(whole.shape), solid_lattice(shape)}});
}

/// The arrays of a file that has several are numbered from 0.
class Images final : public Catalog {
 public:
  explicit Images(const std::filesystem::path& path, Retention retention = Retention::pinned)
      : Catalog(path),
        blob_(store_of(path).open(path, retention, label("/"))),
        series_(about(label("/"), [&] { return series_of(read_pages(*blob_), blob_->bytes()); })) {}

  std::vector<std::string> paths() const override {
    std::vector<std::string> all(series_.size(), "/");
    for (std::size_t i = 0; all.size() > 1 && i < all.size(); ++i) all[i] += std::to_string(i);
    return all;
  }

  std::optional<DatasetInfo> describe(const std::string& path) const override {
    const auto* series = find(path);
    if (series == nullptr) return std::nullopt;
    const auto& format = series->pages[0].format;
    DatasetInfo info{.path = path,
                     .type = format.dtype() ? std::string(to_string(*format.dtype()))
                                            : fmt::format("{} bits", format.bits),
                     .shape = series->shape,
                     .filters = format.filters().names(),
                     .attributes = series->attributes};
    if (!format.is_plain() && paged_shape(*series) == series->shape)
      info.chunks = chunks_of(*series, series->shape.size());
    for (const auto& page : series->pages) {
      for (const auto& stretch : page.stretches) info.stored_bytes += stretch.bytes;
    }
    return info;
  }

  Stored values(const std::string& path) const override {
    const auto& series = *find(path);
    const auto& format = series.pages[0].format;
    if (!format.obstacle.empty()) fail<InputError>("{}: {}", label(path), format.obstacle);
    const ArrayFormat array{{.dtype = *format.dtype(), .shape = series.shape, .label = label(path)},
                            blob_,
                            {},
                            format.is_swapped};
    auto stored = stored_in(
        file, format.is_plain() ? plain_source(series, array) : coded_source(series, array),
        &series - series_.data());
    stored.attributes = series.attributes;
    for (std::size_t i = 0; i < series.axes.size(); ++i) {
      const auto& [name, step, unit] = series.axes[i];
      if (name != 0) stored.dimensions.at(i).name = name;
      if (step > 0) set_even_coordinate(stored, i, 0, step, unit);
    }
    stored.is_image = series.shape == format.shape();
    return stored;
  }

  std::vector<Oddity> oddities() const {
    if (!series_[0].pages[0].has_geotags) return {};
    return {{"/@geotags", "are not read"}};
  }

  /// One that is alone takes any name but another's number.
  Stored open_named(const OpenRequest& request) const {
    auto own = request;
    const bool is_number = own.name.find_first_not_of("/0123456789") == std::string::npos;
    if (series_.size() == 1 &&
        (!is_number || own.name.find_first_not_of("/0") == std::string::npos))
      own.name = "/";
    return open(own);
  }

 private:
  const Series* find(const std::string& path) const {
    if (series_.size() == 1) return path == "/" ? series_.data() : nullptr;
    const auto number = std::strtoull(path.c_str() + 1, nullptr, 10);
    return number < series_.size() && path == fmt::format("/{}", number) ? &series_[number]
                                                                         : nullptr;
  }

  BlobPtr blob_;
  std::vector<Series> series_;
};

}  // namespace
}  // namespace tiff

Format tiff_format() {
  using Path = const std::filesystem::path&;
  return {.name = "TIFF",
          .extensions = {".tif", ".tiff", ".btf"},
          .recognises = tiff::recognises,
          .open =
              [](Path file, OpenRequest& request) {
                return tiff::Images(file, request.retention).open_named(request);
              },
          .list_datasets = [](Path file) { return tiff::Images(file).list(); },
          .list_oddities = [](Path file) { return tiff::Images(file).oddities(); },
          .begin =
              [](Path file, graph::Compute compute) {
                return begin_flat_file({"a TIFF file", tiff::recognises, tiff::lay_out, true}, file,
                                       compute);
              }};
}

}  // namespace headrace::io
