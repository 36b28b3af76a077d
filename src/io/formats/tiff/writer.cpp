#include "io/formats/tiff/writer.hpp"

#include <fmt/ranges.h>
#include <tiff.h>

#include <bit>

#include "core/errors.hpp"
#include "graph/build/elementwise.hpp"
#include "io/formats/results/axes.hpp"

namespace headrace::io::tiff {
namespace {

/// libtiff reads no more.
constexpr std::int64_t most_pages = 1 << 20;

class Stack {
 public:
  Stack(DType dtype, Shape shape, const std::vector<graph::Axis>& axes, const Attributes& stamps)
      : dtype_(dtype) {
    const auto all = shape;
    const auto take_last = [&] {
      const auto length = shape.empty() ? 1 : shape.back();
      if (!shape.empty()) shape.pop_back();
      return length;
    };
    if (dtype == DType::uint8 && shape.size() > 2 && shape.back() == 3) samples_ = take_last();
    width_ = take_last();
    height_ = take_last();
    pages_ = element_count(shape);
    // ImageJ has no word for more axes, or for one of length 1.
    description_ = all.size() < 2 || shape.size() > 3 || std::ranges::count(shape, 1) > 0
                       ? shaped(all, stamps)
                       : for_imagej(shape, axes, stamps);
    description_ += '\0';
    is_big_ = directory_at(pages_) > UINT32_MAX;
  }

  bool is_possible() const {
    return pages_ <= most_pages && std::max(width_, height_) <= UINT32_MAX;
  }
  std::int64_t values_offset() const {
    return round_up(description_at() + std::ssize(description_), 64);
  }

  void write(const File& file) const {
    std::string start = std::endian::native == std::endian::little ? "II" : "MM";
    add_number(start, is_big_ ? TIFF_VERSION_BIG : TIFF_VERSION_CLASSIC, 2);
    if (is_big_) add_number(add_number(start, 8, 2), 0, 2);
    add_number(start, directory_at(0), word_bytes());
    start += directory(0);
    for (int i = 0; i < 3; ++i) add_number(start, 8, 2);
    file.write(0, std::as_bytes(std::span(start += description_)));
    for (std::int64_t page = 1; page < pages_;) {
      const auto at = directory_at(page);
      std::string some;
      while (page < pages_ && std::ssize(some) < MiB) some += directory(page++);
      file.write(at, std::as_bytes(std::span(some)));
    }
  }

 private:
  static constexpr std::int64_t entries = 10;  ///< The first page has a description too.

  static std::string shaped(const Shape& shape, const Attributes& stamps) {
    auto text = fmt::format(R"({{"shape": [{}])", fmt::join(shape, ", "));
    for (const auto& [name, stamp] : stamps)
      text += fmt::format(R"(, "{}": "{}")", name, *stamp.text());
    return text + '}';
  }

  static std::string for_imagej(const Shape& leading, const std::vector<graph::Axis>& axes,
                                const Attributes& stamps) {
    auto text = fmt::format("ImageJ=1.11a\nimages={}\n", element_count(leading));
    // Axes keep their meaning if they are named in ImageJ's order.
    constexpr std::string_view order = "tzc";
    std::vector<std::size_t> roles;
    for (std::size_t i = 0; i < leading.size(); ++i) {
      const auto name = axes[i].name == "time" ? "t" : axes[i].name;
      const auto role = name.size() == 1 ? order.find(name) : std::string::npos;
      if (role < order.size() && (roles.empty() || role > roles.back())) roles.push_back(role);
    }
    constexpr std::array words{"frames", "slices", "channels"};
    for (std::size_t i = 0; i < leading.size(); ++i) {
      const auto usual = leading.size() == 1 ? 1 : i;
      text += fmt::format("{}={}\n", words.at(roles.size() == leading.size() ? roles[i] : usual),
                          leading[i]);
    }
    if (leading.size() > 1) text += "hyperstack=true\n";
    if (leading.size() > 2) text += "mode=grayscale\n";
    for (const auto& [name, stamp] : stamps) text += fmt::format("{}={}\n", name, *stamp.text());
    return text;
  }

  static std::string& add_number(std::string& text, std::int64_t value, std::int64_t bytes) {
    for (std::int64_t i = 0; i < bytes; ++i)
      text += static_cast<char>(
          value >> 8 * (std::endian::native == std::endian::little ? i : bytes - 1 - i));
    return text;
  }

  std::int64_t word_bytes() const { return is_big_ ? 8 : 4; }
  std::int64_t directory_bytes(std::int64_t count) const {
    return is_big_ ? 16 + 20 * count : 6 + 12 * count;
  }
  std::int64_t page_bytes() const { return width_ * height_ * samples_ * width(dtype_); }
  /// The bits of three samples, which fit in no entry of a classic file.
  std::int64_t bits_at() const { return 2 * word_bytes() + directory_bytes(entries + 1); }
  std::int64_t description_at() const { return bits_at() + 6; }
  std::int64_t directory_at(std::int64_t page) const {
    return page == 0 ? 2 * word_bytes()
                     : round_up(values_offset() + pages_ * page_bytes(), 8) +
                           (page - 1) * directory_bytes(entries);
  }

  std::string directory(std::int64_t page) const {
    std::string text;
    add_number(text, entries + (page == 0 ? 1 : 0), is_big_ ? 8 : 2);
    const auto add = [&](int tag, TIFFDataType type, std::int64_t value, std::int64_t count = 1) {
      const auto bytes = count > 1            ? word_bytes()
                         : type == TIFF_SHORT ? 2
                         : type == TIFF_LONG  ? 4
                                              : 8;
      add_number(add_number(add_number(text, tag, 2), type, 2), count, word_bytes());
      add_number(text, value, bytes).append(word_bytes() - bytes, '\0');
    };
    const auto offset_type = is_big_ ? TIFF_LONG8 : TIFF_LONG;
    const auto kind = kind_of(dtype_);
    constexpr std::int64_t three_bytes =
        std::endian::native == std::endian::little ? 0x800080008 : 0x8000800080000;
    add(TIFFTAG_IMAGEWIDTH, TIFF_LONG, width_);
    add(TIFFTAG_IMAGELENGTH, TIFF_LONG, height_);
    add(TIFFTAG_BITSPERSAMPLE, TIFF_SHORT,
        samples_ == 1 ? 8 * width(dtype_)
        : is_big_     ? three_bytes
                      : bits_at(),
        samples_);
    add(TIFFTAG_COMPRESSION, TIFF_SHORT, COMPRESSION_NONE);
    add(TIFFTAG_PHOTOMETRIC, TIFF_SHORT, samples_ == 1 ? PHOTOMETRIC_MINISBLACK : PHOTOMETRIC_RGB);
    if (page == 0)
      add(TIFFTAG_IMAGEDESCRIPTION, TIFF_ASCII, description_at(), std::ssize(description_));
    add(TIFFTAG_STRIPOFFSETS, offset_type, values_offset() + page * page_bytes());
    add(TIFFTAG_SAMPLESPERPIXEL, TIFF_SHORT, samples_);
    add(TIFFTAG_ROWSPERSTRIP, TIFF_LONG, height_);
    add(TIFFTAG_STRIPBYTECOUNTS, offset_type, page_bytes());
    // Three samples are unsigned, which is the default, and would need three numbers here.
    samples_ > 1 ? add(TIFFTAG_PLANARCONFIG, TIFF_SHORT, PLANARCONFIG_CONTIG)
                 : add(TIFFTAG_SAMPLEFORMAT, TIFF_SHORT,
                       kind == Kind::complex          ? SAMPLEFORMAT_COMPLEXIEEEFP
                       : kind == Kind::floating       ? SAMPLEFORMAT_IEEEFP
                       : kind == Kind::signed_integer ? SAMPLEFORMAT_INT
                                                      : SAMPLEFORMAT_UINT);
    return add_number(text, page + 1 < pages_ ? directory_at(page + 1) : 0, word_bytes());
  }

  DType dtype_;
  std::int64_t samples_ = 1;
  std::int64_t width_ = 1;
  std::int64_t height_ = 1;
  std::int64_t pages_ = 1;
  std::string description_;
  bool is_big_ = false;
};

}  // namespace

FlatFile lay_out(const FlatRequest& request) {
  const auto values = request.node->dtype == DType::boolean
                          ? graph::cast(request.node, DType::uint8)
                          : request.node;
  const Stack stack(values->dtype, values->shape,
                    labelled_axes(request.node, values->shape.size(), request.options),
                    request.stamps);
  if (element_count(values->shape) == 0 || !stack.is_possible()) {
    fail<ProgramError>(
        "{} cannot hold an array of shape {}: it takes 1 to {} images, of up to 2**32 - 1 rows and "
        "columns",
        request.label, to_string(values->shape), most_pages);
  }
  return {{{values, stack.values_offset()}}, [stack](const File& file) { stack.write(file); }};
}

}  // namespace headrace::io::tiff
