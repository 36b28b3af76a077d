#include "io/formats/mrc/header.hpp"

#include <bit>
#include <cmath>
#include <cstring>

#include "core/errors.hpp"

namespace headrace::io::mrc {
namespace {

/// The numbers of the header's words of four bytes. Most are the first of three.
enum Word : std::uint8_t {
  lengths = 0,
  mode = 3,
  starts = 4,
  samples = 7,
  cell = 10,
  angles = 13,
  mapping = 16,
  space_group = 22,
  extended_bytes = 23,
  version = 27,
  imod_stamp = 38,
  imod_flags = 39,
  origin = 49,
  signature = 52,
  machine = 53,
  label_count = 55,
  labels = 56
};

constexpr std::array<std::pair<int, DType>, 7> modes{{{0, DType::int8},
                                                      {1, DType::int16},
                                                      {2, DType::float32},
                                                      {4, DType::complex64},
                                                      {6, DType::uint16},
                                                      {12, DType::float16},
                                                      {101, DType::uint8}}};
constexpr int nibble_mode = 101;
constexpr int volume_stack_group = 401;
constexpr std::size_t label_bytes = 80;

struct Words {
  std::int32_t whole(std::size_t word) const {
    std::uint32_t bits = 0;
    std::memcpy(&bits, &text[4 * word], 4);
    return static_cast<std::int32_t>(is_swapped ? __builtin_bswap32(bits) : bits);
  }
  /// 1.1 rather than 1.100000023841858.
  static double shortest(float value) {
    return std::isfinite(value) ? std::strtod(fmt::format("{}", value).c_str(), nullptr) : 0;
  }
  float real(std::size_t word) const { return std::bit_cast<float>(whole(word)); }

  const std::pair<int, DType>* known_mode() const {
    return std::ranges::find(modes, whole(mode), &std::pair<int, DType>::first);
  }
  /// Real files have odd stamps for their byte order, so it is the one in which these are small.
  std::uint64_t implausibility() const {
    std::uint64_t sum = 0;
    for (const std::size_t word : {lengths + 0, lengths + 1, lengths + 2, mode + 0, mapping + 0})
      sum += static_cast<std::uint32_t>(whole(word));
    return sum;
  }

  std::string_view text;
  bool is_swapped;
};

void read_geometry(const Words& words, Header& header) {
  const std::array axes{words.whole(mapping) - 1LL, words.whole(mapping + 1) - 1LL,
                        words.whole(mapping + 2) - 1LL};
  if (std::ranges::is_permutation(axes, header.axes)) std::ranges::copy(axes, header.axes.begin());
  const bool has_origin =
      words.real(origin) != 0 || words.real(origin + 1) != 0 || words.real(origin + 2) != 0;
  for (std::size_t i = 0; i < 3; ++i) {
    const auto axis = header.axes.at(i);
    const auto count = words.whole(samples + axis);
    auto& size = header.voxel_size.at(axis);
    if (count > 0)
      size = std::max(Words::shortest(words.real(cell + axis) / static_cast<float>(count)), 0.0);
    header.origin.at(axis) =
        has_origin ? Words::shortest(words.real(origin + axis)) : size * words.whole(starts + i);
  }
}

}  // namespace

bool recognises(std::string_view start) {
  return std::ssize(start) >= header_bytes && start.substr(4 * signature, 3) == "MAP";
}

bool has_mode(DType dtype) {
  return dtype != DType::uint8 &&
         std::ranges::count(modes, dtype, &std::pair<int, DType>::second) != 0;
}

Header parse_header(std::string_view start) {
  if (std::ssize(start) < header_bytes) throw InputError("it is truncated, or not an MRC file");
  const Words words{start,
                    Words{start, true}.implausibility() < Words{start, false}.implausibility()};
  if (words.known_mode() == modes.end()) {
    fail<InputError>("{}its mode {} is none of 0, 1, 2, 4, 6, 12 and 101",
                     recognises(start) ? "" : "it is not an MRC file, or ", words.whole(mode));
  }
  Header header{{words.known_mode()->second},
                words.whole(mode) == nibble_mode,
                {words.whole(lengths + 2), words.whole(lengths + 1), words.whole(lengths)}};
  header.type.is_swapped = words.is_swapped && width(header.type.dtype) > 1;
  // IMOD says whether its bytes have a sign.
  if (words.whole(mode) == 0 && words.whole(imod_stamp) == 1146047817 &&
      (words.whole(imod_flags) & 1) == 0)
    header.type.dtype = DType::uint8;
  header.data_offset += words.whole(extended_bytes);
  if (!is_addressable(header.shape) || header.shape[1] == 0 || header.shape[2] == 0 ||
      header.data_offset < header_bytes)
    fail<InputError>("its header is damaged: it has the shape {}, and {} more bytes",
                     to_string(header.shape), words.whole(extended_bytes));
  const auto group = words.whole(space_group);
  const std::int64_t depth = words.whole(samples + 2);
  header.is_image_stack = group == 0 && depth <= 1;
  if (group >= volume_stack_group && group <= 630 && depth > 0 && header.shape[0] % depth == 0) {
    header.shape.insert(header.shape.begin(), header.shape[0] / depth);
    header.shape[1] = depth;
  } else if (group == 0 && header.shape[0] == 1) {
    header.shape.erase(header.shape.begin());
  }
  read_geometry(words, header);
  header.has_a_crystal = group % (volume_stack_group - 1) > 1;
  for (std::size_t i = 0; i < 3; ++i)
    header.has_a_crystal |= words.real(angles + i) != 90 && words.real(angles + i) != 0;
  for (int i = 0; i < std::min(words.whole(label_count), 10); ++i) {
    auto label = start.substr(4 * labels + i * label_bytes, label_bytes);
    label = label.substr(0, label.find_first_of(std::string_view(" \0", 2)));
    const auto sign = label.find('=');
    if (!label.starts_with("headrace_") || sign == std::string_view::npos) continue;
    // A long one goes on in the next label.
    auto& stamp = header.stamps.try_emplace(std::string(label.substr(0, sign)), "").first->second;
    stamp = *stamp.text() + std::string(label.substr(sign + 1));
  }
  return header;
}

std::string header_text(const Header& header) {
  std::string text(header_bytes, '\0');
  const auto set = [&](std::size_t word, auto value) {
    static_assert(sizeof value == 4);
    std::memcpy(&text[4 * word], &value, 4);
  };
  const auto& shape = header.shape;
  const auto rank = shape.size();
  const std::array counts{shape[rank - 1], shape[rank - 2],
                          rank == 2 || header.is_image_stack ? 1 : shape[rank - 3]};
  for (std::size_t i = 0; i < 3; ++i) {
    const auto axis = header.axes.at(i);
    set(lengths + i, static_cast<std::int32_t>(
                         i < 2 ? counts.at(i) : element_count(shape) / counts[0] / counts[1]));
    set(mapping + i, axis + 1);
    set(samples + axis, static_cast<std::int32_t>(counts.at(i)));
    set(cell + axis,
        static_cast<float>(header.voxel_size.at(axis) * static_cast<double>(counts.at(i))));
    set(angles + i, 90.0F);
    set(origin + i, static_cast<float>(header.origin.at(i)));
  }
  set(mode, std::ranges::find(modes, header.type.dtype, &std::pair<int, DType>::second)->first);
  set(space_group, rank == 4 ? volume_stack_group : rank == 2 || header.is_image_stack ? 0 : 1);
  set(version, 20141);
  for (std::size_t i = 0; i < statistics_offsets.size(); ++i)
    set(statistics_offsets.at(i) / 4, std::array{0.0F, -1.0F, -2.0F, -1.0F}.at(i));
  text.replace(4 * signature, 6,
               std::endian::native == std::endian::little ? "MAP \x44\x44" : "MAP \x11\x11");
  int count = 0;
  for (const auto& [name, stamp] : header.stamps) {
    const auto room = label_bytes - name.size() - 1;
    for (std::size_t at = 0; at < stamp.text()->size(); at += room)
      text.replace(4 * labels + label_bytes * count++, label_bytes,
                   fmt::format("{}={:{}}", name, stamp.text()->substr(at, room), room));
  }
  set(label_count, count);
  return text;
}

}  // namespace headrace::io::mrc
