#include "io/formats/netcdf3/header.hpp"

#include <set>

#include "core/errors.hpp"
#include "io/codecs/framing.hpp"
#include "ops/scalar.hpp"

namespace headrace::io::netcdf3 {
namespace {

constexpr std::int64_t most_header_bytes = 64 * MiB;

enum class Tag : std::uint8_t { dimensions = 10, variables = 11, attributes = 12 };

class HeaderReader {
 public:
  HeaderReader(const ReadBytes& read, std::int64_t file_bytes)
      : read_(read), file_bytes_(file_bytes) {}

  Header header() {
    const auto magic = take(4);
    if (!recognises({reinterpret_cast<const char*>(magic.data()), 4}))
      throw InputError("it is not a netCDF-3 file");
    version_ = std::to_integer<int>(magic[3]);
    const auto records = FrameReader(take(count_bytes())).number(count_bytes());
    for (auto count = list(Tag::dimensions); count > 0; --count) {
      auto own = name();
      dimensions_.emplace_back(std::move(own), number(count_bytes()));
    }
    Header header{attributes(), {}};
    std::set<std::string> names;
    for (auto count = list(Tag::variables); count > 0; --count) {
      if (!names.insert(header.variables.emplace_back(variable()).name).second) damaged();
    }
    place(header.variables, records == ~std::uint64_t{0} >> (64 - 8 * count_bytes())
                                ? std::nullopt
                                : std::optional(records));
    return header;
  }

 private:
  [[noreturn]] static void damaged() { throw InputError("its header is damaged"); }
  std::int64_t count_bytes() const { return version_ == 5 ? 8 : 4; }

  /// It skips the padding to four bytes. They last until the next call.
  Bytes take(std::int64_t bytes) {
    const auto end = at_ + round_up(bytes, 4);
    if (end > std::min(file_bytes_, most_header_bytes))
      throw InputError("its header is truncated, or impossibly long");
    if (const auto held = std::ssize(buffer_); end > held) {
      buffer_.resize(std::min(file_bytes_, std::max(2 * end, 8 * KiB)));
      read_(held, std::span(buffer_).subspan(held));
    }
    return Bytes(buffer_).subspan(std::exchange(at_, end), bytes);
  }

  std::int64_t number(std::int64_t bytes) {
    const auto value = FrameReader(take(bytes)).number(bytes);
    if (value >> 56 != 0) damaged();
    return static_cast<std::int64_t>(value);
  }

  std::int64_t list(Tag tag) {
    const auto found = number(4);
    const auto count = number(count_bytes());
    if (found != static_cast<int>(tag) && (found != 0 || count != 0)) damaged();
    return count;
  }

  std::string text(std::int64_t length) {
    std::string letters(reinterpret_cast<const char*>(take(length).data()), length);
    return letters.erase(letters.find_last_not_of('\0') + 1);
  }

  std::string name() {
    auto letters = text(number(count_bytes()));
    if (letters.empty() || letters.find('/') != std::string::npos) damaged();
    return letters;
  }

  std::optional<DType> type() {
    using enum DType;
    constexpr std::array dtypes{int8,  boolean, int16,  int32, float32, float64,
                                uint8, uint16,  uint32, int64, uint64};
    const auto code = number(4);
    if (code < 1 || code > std::ssize(dtypes)) damaged();
    return code == 2 ? std::nullopt : std::optional(dtypes.at(code - 1));
  }

  template <class T>
  Attribute numbers(DType dtype, std::int64_t count) {
    const auto stored = take(count * width(dtype));
    std::vector<T> values(count);
    for (std::int64_t i = 0; i < count; ++i) {
      const auto bits = FrameReader(stored.subspan(i * width(dtype))).number(width(dtype));
      const auto value = ops::decode(
          ops::encode(ops::Integer{bits}, *make_dtype(Kind::unsigned_integer, width(dtype))).data(),
          dtype);
      values[i] = is_inexact(dtype) ? static_cast<T>(ops::to_double(value))
                                    : static_cast<T>(std::get<ops::Integer>(value));
    }
    return {std::move(values), {count}, dtype};
  }

  Attributes attributes() {
    Attributes all;
    for (auto count = list(Tag::attributes); count > 0; --count) {
      auto key = name();
      const auto dtype = type();
      const auto length = number(count_bytes());
      all.emplace(std::move(key), !dtype               ? Attribute(text(length))
                                  : is_inexact(*dtype) ? numbers<double>(*dtype, length)
                                  : kind_of(*dtype) == Kind::signed_integer
                                      ? numbers<std::int64_t>(*dtype, length)
                                      : numbers<std::uint64_t>(*dtype, length));
    }
    return all;
  }

  /// For now it has one record.
  Variable variable() {
    Variable own{name()};
    const auto rank = number(count_bytes());
    if (std::cmp_greater(rank, max_rank)) damaged();
    while (std::ssize(own.shape) < rank) {
      const auto id = number(count_bytes());
      if (id >= std::ssize(dimensions_) || (dimensions_[id].second == 0 && !own.shape.empty()))
        damaged();
      own.has_records |= dimensions_[id].second == 0;
      own.dims.push_back(dimensions_[id].first);
      own.shape.push_back(std::max<std::int64_t>(dimensions_[id].second, 1));
    }
    own.attributes = attributes();
    own.dtype = type();
    take(count_bytes());  // Its size, which need not fit there.
    if (!is_addressable(own.shape))
      fail<InputError>("the shape of {} is impossibly large", printable(own.name));
    own.placement = Placement::dense(own.shape, width(own.dtype.value_or(DType::uint8)),
                                     number(version_ == 1 ? 4 : 8));
    return own;
  }

  /// Records take turns, each padded to four bytes unless it is the only one. A file that was
  /// streamed does not count them.
  void place(std::vector<Variable>& variables, std::optional<std::uint64_t> records) const {
    const bool is_padded = std::ranges::count(variables, true, &Variable::has_records) > 1;
    std::int64_t record_bytes = 0;
    std::int64_t first = file_bytes_;
    for (const auto& own : variables) {
      if (!own.has_records) continue;
      record_bytes += round_up(own.placement.pitches[0], is_padded ? 4 : 1);
      first = std::min(first, own.placement.offset);
      if (record_bytes >> 60 != 0) damaged();
    }
    for (auto& own : variables) {
      __int128_t end = own.placement.offset + element_count(own.shape) * own.placement.item_bytes;
      if (own.has_records) {
        const auto count =
            records.value_or((file_bytes_ - first + (is_padded ? 3 : 0)) / record_bytes);
        end = count == 0 ? 0 : end + static_cast<__int128_t>(count - 1) * record_bytes;
        own.shape[0] = static_cast<std::int64_t>(count);
        own.placement.pitches[0] = record_bytes;
      }
      if (own.placement.offset < at_) damaged();
      if (end > file_bytes_)
        fail<InputError>("it is truncated: the data of {} would lie past the end",
                         printable(own.name));
    }
  }

  const ReadBytes& read_;
  std::int64_t file_bytes_;
  std::vector<std::byte> buffer_;
  std::int64_t at_ = 0;
  int version_ = 1;
  std::vector<std::pair<std::string, std::int64_t>> dimensions_;
};

}  // namespace

bool recognises(std::string_view start) {
  return start.starts_with("CDF\x01") || start.starts_with("CDF\x02") ||
         start.starts_with("CDF\x05");
}

Header read_header(const ReadBytes& read, std::int64_t file_bytes) {
  return HeaderReader(read, file_bytes).header();
}

}  // namespace headrace::io::netcdf3
