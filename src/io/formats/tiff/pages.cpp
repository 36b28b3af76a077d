#include "io/formats/tiff/pages.hpp"

#include <tiffio.h>

#include <bit>
#include <cstring>
#include <map>

namespace headrace::io::tiff {
namespace {

constexpr std::uint32_t geo_keys_tag = 34735;
constexpr std::uint32_t no_data_tag = 42113;

constexpr std::array<std::pair<std::uint32_t, const char*>, 2> foreign_tags{
    {{34412, "Zeiss LSM"}, {65420, "Hamamatsu NDPI"}}};

/// libtiff's handle for a blob.
class Handle {
 public:
  explicit Handle(const Blob& file) : reader_(file.reader()), bytes_(file.bytes()) {
    const std::unique_ptr<TIFFOpenOptions, void (*)(TIFFOpenOptions*)> options(
        TIFFOpenOptionsAlloc(), TIFFOpenOptionsFree);
    if (!options) throw std::bad_alloc();
    TIFFOpenOptionsSetMaxSingleMemAlloc(options.get(), 256 * MiB);
    TIFFOpenOptionsSetErrorHandlerExtR(options.get(), note<&Handle::error_>, this);
    TIFFOpenOptionsSetWarningHandlerExtR(options.get(), note<&Handle::warnings_>, this);
    // It is not to map the file, nor to cut a long strip into short ones.
    tiff_.reset(TIFFClientOpenExt(
        "", "rmc", this, read, [](thandle_t, void*, tmsize_t) { return tmsize_t{-1}; }, seek,
        [](thandle_t) { return 0; },
        [](thandle_t self) { return static_cast<toff_t>(of(self).bytes_); }, nullptr, nullptr,
        options.get()));
    require(tiff_ != nullptr);
  }

  TIFF* get() const { return tiff_.get(); }

  template <class T>
  T field(std::uint32_t tag, T otherwise = {}) const {
    TIFFGetField(get(), tag, &otherwise);
    return otherwise;
  }

  /// libtiff goes on without a tag that lies past the end, and guesses at sizes that are missing.
  void require(bool done) const {
    if (!read_error_.empty()) throw InputError(read_error_);
    if (is_cut_off_)
      throw InputError("it is truncated: a part of its structure would lie past the end");
    if (!done)
      fail<InputError>("its structure is damaged: {}",
                       printable(error_.empty() ? warnings_ : error_));
  }

  /// False after the last.
  bool next() {
    if (TIFFLastDirectory(get()) != 0) return false;
    error_.clear();
    warnings_.clear();
    require(TIFFReadDirectory(get()) != 0);
    return true;
  }

  /// For a tag that libtiff has no use for itself.
  bool sets(std::uint32_t tag) const {
    for (int i = 0; i < TIFFGetTagListCount(get()); ++i) {
      if (TIFFGetTagListEntry(get(), i) == tag) return true;
    }
    return false;
  }

  bool has_tag(std::uint32_t tag) const { return TIFFFindField(get(), tag, TIFF_ANY) != nullptr; }

 private:
  static Handle& of(void* self) { return *static_cast<Handle*>(self); }

  template <std::string Handle::*Message>
  static int note(TIFF* /*tiff*/, void* self, const char* /*module*/, const char* format,
                  va_list values) {
    std::array<char, 256> text{};
    std::vsnprintf(text.data(), text.size(), format, values);
    if ((of(self).*Message).empty() || Message == &Handle::warnings_)
      of(self).*Message = text.data();
    return 1;
  }

  static tmsize_t read(thandle_t handle, void* to, tmsize_t bytes) {
    auto& self = of(handle);
    self.is_cut_off_ |= self.at_ < 0 || bytes > self.bytes_ - self.at_;
    try {
      if (self.is_cut_off_) return -1;
      self.reader_->read(self.at_, {static_cast<std::byte*>(to), static_cast<std::size_t>(bytes)},
                         Route::cached);
    } catch (const Error& error) {
      self.read_error_ = error.what();
      return -1;
    }
    self.at_ += bytes;
    return bytes;
  }

  static toff_t seek(thandle_t handle, toff_t offset, int from) {
    auto& self = of(handle);
    offset += from == SEEK_SET ? 0 : from == SEEK_CUR ? self.at_ : self.bytes_;
    self.at_ = static_cast<std::int64_t>(offset);
    return offset;
  }

  std::shared_ptr<const ByteReader> reader_;
  std::int64_t bytes_;
  std::int64_t at_ = 0;
  bool is_cut_off_ = false;
  std::string read_error_;
  std::string error_;
  std::string warnings_;
  std::unique_ptr<TIFF, void (*)(TIFF*)> tiff_{nullptr, TIFFClose};
};

const Codec* codec_of(std::uint16_t compression) {
  switch (compression) {
    case COMPRESSION_LZW: return &lzw_codec;
    case COMPRESSION_ADOBE_DEFLATE:
    case COMPRESSION_DEFLATE: return &deflate_codec;
    case COMPRESSION_PACKBITS: return &packed_runs_codec;
    case COMPRESSION_ZSTD: return &zstd_codec;
    default: return nullptr;
  }
}

std::string compression_name(std::uint16_t compression) {
  const auto* known = TIFFFindCODEC(compression);
  return known != nullptr ? known->name : fmt::format("number {}", compression);
}

std::string obstacle_in(const Handle& tiff, const PageFormat& format) {
  std::array<std::uint16_t, 2> sampling{1, 1};
  if (tiff.field<std::uint16_t>(TIFFTAG_PHOTOMETRIC) == PHOTOMETRIC_YCBCR)
    TIFFGetFieldDefaulted(tiff.get(), TIFFTAG_YCBCRSUBSAMPLING, sampling.data(), &sampling[1]);
  if (format.compression != COMPRESSION_NONE && codec_of(format.compression) == nullptr)
    return fmt::format("its compression, {}, is not supported; 'tiffcp -c zip' converts it",
                       compression_name(format.compression));
  if (!format.dtype())
    return fmt::format("its samples of {} bits, in the format {}, are not numbers of any dtype",
                       format.bits, format.sample_format);
  if (format.predictor > PREDICTOR_FLOATINGPOINT ||
      (format.predictor != PREDICTOR_NONE && (format.bits == 1 || is_complex(*format.dtype()))))
    return fmt::format("its predictor {} is not supported for {}", format.predictor,
                       to_string(*format.dtype()));
  if (tiff.field<std::uint16_t>(TIFFTAG_FILLORDER) == FILLORDER_LSB2MSB)
    return "its bits are in reverse order; 'tiffcp -f msb2lsb' converts it";
  if (tiff.field<std::uint32_t>(TIFFTAG_IMAGEDEPTH) > 1)
    return "pages with a depth of their own are not supported";
  return sampling[0] * sampling[1] != 1 ? "subsampled colours are not supported" : "";
}

PageFormat format_of(const Handle& tiff) {
  PageFormat format{tiff.field<std::uint32_t>(TIFFTAG_IMAGEWIDTH),
                    tiff.field<std::uint32_t>(TIFFTAG_IMAGELENGTH)};
  format.is_tiled = TIFFIsTiled(tiff.get()) != 0;
  format.chunk_width =
      format.is_tiled ? tiff.field<std::uint32_t>(TIFFTAG_TILEWIDTH) : format.width;
  format.chunk_height =
      format.is_tiled ? tiff.field<std::uint32_t>(TIFFTAG_TILELENGTH)
                      : std::min(tiff.field(TIFFTAG_ROWSPERSTRIP, format.height), format.height);
  for (auto [tag, value] : {std::pair(TIFFTAG_SAMPLESPERPIXEL, &format.samples),
                            {TIFFTAG_BITSPERSAMPLE, &format.bits},
                            {TIFFTAG_SAMPLEFORMAT, &format.sample_format},
                            {TIFFTAG_COMPRESSION, &format.compression}})
    *value = tiff.field(tag, *value);
  // Only these compressions define the tag.
  if (const auto* codec = codec_of(format.compression);
      codec != nullptr && codec != &packed_runs_codec) {
    tiff.require(TIFFIsCODECConfigured(format.compression) != 0);
    format.predictor = std::max<std::uint16_t>(tiff.field(TIFFTAG_PREDICTOR, format.predictor), 1);
  }
  format.is_planar = format.samples > 1 &&
                     tiff.field<std::uint16_t>(TIFFTAG_PLANARCONFIG) == PLANARCONFIG_SEPARATE;
  format.is_swapped = TIFFIsByteSwapped(tiff.get()) != 0 && format.bits > 8;
  format.obstacle = obstacle_in(tiff, format);
  if (!is_addressable(format.shape()) || !is_addressable(format.chunks()) ||
      element_count(format.shape()) == 0 || element_count(format.chunks()) == 0 ||
      (!format.is_plain() &&
       byte_count(format.chunks(), format.dtype().value_or(DType::uint8)) > most_chunk_bytes)) {
    fail<InputError>("a page of {} in {} of {} is impossible", to_string(format.shape()),
                     format.is_tiled ? "tiles" : "strips", to_string(format.chunks()));
  }
  return format;
}

std::vector<Stretch> stretches_of(const Handle& tiff, const PageFormat& format,
                                  std::int64_t file_bytes) {
  const auto down = ceil_div(format.height, format.chunk_height);
  const auto count =
      down * ceil_div(format.width, format.chunk_width) * (format.is_planar ? format.samples : 1);
  std::vector<Stretch> stretches;
  for (std::int64_t i = 0; i < count; ++i) {
    const auto offset = TIFFGetStrileOffset(tiff.get(), i);
    auto bytes = TIFFGetStrileByteCount(tiff.get(), i);
    if (offset == 0 || bytes == 0)
      fail<InputError>("its {} {} was never written", format.is_tiled ? "tile" : "strip", i);
    if (format.is_plain()) {
      const auto rows = std::min<std::int64_t>(format.chunk_height,
                                               format.height - i % down * format.chunk_height);
      const std::uint64_t needed =
          byte_count(format.chunks(), *format.dtype()) / format.chunk_height * rows;
      if (std::exchange(bytes, needed) < needed)
        fail<InputError>("its strip {} is too short for its {} rows", i, rows);
    }
    if (std::cmp_greater(offset, file_bytes) || bytes > file_bytes - offset)
      fail<InputError>("it is truncated: its {} {} would lie past the end",
                       format.is_tiled ? "tile" : "strip", i);
    if (!format.is_plain() || stretches.empty() ||
        std::cmp_not_equal(stretches.back().offset + stretches.back().bytes, offset))
      stretches.push_back({static_cast<std::int64_t>(offset), 0});
    stretches.back().bytes += static_cast<std::int64_t>(bytes);
  }
  return stretches;
}

}  // namespace

std::optional<DType> PageFormat::dtype() const {
  if (bits == 1) return DType::boolean;
  const std::map<int, Kind> kinds{{SAMPLEFORMAT_UINT, Kind::unsigned_integer},
                                  {SAMPLEFORMAT_VOID, Kind::unsigned_integer},
                                  {SAMPLEFORMAT_INT, Kind::signed_integer},
                                  {SAMPLEFORMAT_IEEEFP, Kind::floating},
                                  {SAMPLEFORMAT_COMPLEXIEEEFP, Kind::complex}};
  return bits % 8 == 0 && kinds.contains(sample_format)
             ? make_dtype(kinds.at(sample_format), bits / 8)
             : std::nullopt;
}

Shape PageFormat::with_samples(std::int64_t rows, std::int64_t columns, std::int64_t count) const {
  return samples == 1 ? Shape{rows, columns}
         : is_planar  ? Shape{count, rows, columns}
                      : Shape{rows, columns, count};
}

FilterChain PageFormat::filters() const {
  const unsigned in_a_pixel = is_planar ? 1 : samples;
  std::vector<Filter> steps;
  if (bits == 1) steps.push_back({&bit_rows_codec, {chunk_width * in_a_pixel}});
  if (predictor != PREDICTOR_NONE)
    steps.push_back(
        {&predictor_codec, {predictor, bits / 8U, in_a_pixel, chunk_width, is_swapped ? 1U : 0U}});
  if (compression != COMPRESSION_NONE)
    steps.push_back({codec_of(compression), {}, compression_name(compression)});
  return FilterChain(std::move(steps));
}

bool recognises(std::string_view start) {
  using namespace std::string_view_literals;
  return std::ranges::count(std::array{"II*\0"sv, "MM\0*"sv, "II+\0"sv, "MM\0+"sv},
                            start.substr(0, 4)) != 0;
}

std::vector<Page> read_pages(const Blob& file) {
  Handle tiff(file);
  // Their offsets wrap around beyond 4 GiB, which would give other pages' values.
  for (const auto& [tag, name] : foreign_tags) {
    if (tiff.has_tag(tag)) fail<InputError>("it is a {} file, which only looks like TIFF", name);
  }
  std::vector<Page> pages;
  std::int64_t number = 0;
  do {
    ++number;
    if ((tiff.field<std::uint32_t>(TIFFTAG_SUBFILETYPE) &
         (FILETYPE_REDUCEDIMAGE | FILETYPE_MASK)) != 0)
      continue;
    try {
      auto& page =
          pages.emplace_back(Page{format_of(tiff), tiff.field(TIFFTAG_IMAGEDESCRIPTION, "")});
      page.resolution = {tiff.field<float>(TIFFTAG_YRESOLUTION),
                         tiff.field<float>(TIFFTAG_XRESOLUTION)};
      page.has_geotags = tiff.sets(geo_keys_tag) || tiff.sets(no_data_tag);
      if (page.format.obstacle.empty())
        page.stretches = stretches_of(tiff, page.format, file.bytes());
    } catch (const InputError& error) {
      fail<InputError>("page {}: {}", number - 1, error.what());
    }
  } while (tiff.next());
  if (pages.empty()) throw InputError("it holds no image at full resolution");
  return pages;
}

}  // namespace headrace::io::tiff
