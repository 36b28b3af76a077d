#include "io/formats/npy/header.hpp"

#include <charconv>
#include <set>

#include "core/errors.hpp"
#include "core/types/dtype.hpp"

namespace headrace::io::npy {
namespace {

/// Reads as much of Python as a header has.
class LiteralReader {
 public:
  explicit LiteralReader(std::string_view text) : rest_(text) {}

  bool accept(std::string_view word) {
    rest_.remove_prefix(std::min(rest_.find_first_not_of(" \t\r\n"), rest_.size()));
    if (!rest_.starts_with(word)) return false;
    rest_.remove_prefix(word.size());
    return true;
  }

  void expect(std::string_view word) {
    if (!accept(word)) refuse();
  }

  /// What lies before one of these letters, or all that is left.
  std::string_view until(std::string_view ends) {
    const auto taken = rest_.substr(0, rest_.find_first_of(ends));
    rest_.remove_prefix(taken.size());
    return taken;
  }

  std::string_view text() {
    const auto* quote = accept("\"") ? "\"" : "'";
    if (*quote == '\'') expect(quote);
    const auto inside = until(quote);
    expect(quote);
    return inside;
  }

  bool truth() {
    if (accept("True")) return true;
    expect("False");
    return false;
  }

  Shape lengths() {
    Shape shape;
    expect("(");
    while (!accept(")")) {
      const auto [end, error] =
          std::from_chars(rest_.data(), rest_.data() + rest_.size(), shape.emplace_back());
      if (error != std::errc() || shape.back() < 0) refuse();
      rest_.remove_prefix(end - rest_.data());
      accept("L");  // Python 2 wrote these.
      if (!accept(",") && !rest_.starts_with(')')) refuse();
    }
    return shape;
  }

  [[noreturn]] static void refuse() { throw InputError("its header is damaged"); }

 private:
  std::string_view rest_;
};

void read_dtype(LiteralReader& reader, Header& header) {
  if (reader.accept("["))
    throw InputError("it holds records; save each field as an array of its own");
  const auto code = reader.text();
  const auto type = find_number_type(code);
  if (!type) {
    fail<InputError>(
        "it holds {}, which are not numbers of any dtype",
        code.ends_with('O') ? "pickled objects" : fmt::format("values of '{}'", printable(code)));
  }
  header.dtype = type->dtype;
  header.is_swapped = type->is_swapped;
}

}  // namespace

Header parse_header(std::string_view start) {
  if (!start.starts_with(signature)) throw InputError("it is not a .npy file");
  if (start.size() < 12) throw InputError("it is truncated");
  const auto byte_at = [&](std::size_t i) {
    return std::int64_t{static_cast<unsigned char>(start[i])};
  };
  const auto version = byte_at(6);
  if (version < 1 || version > 3)
    fail<InputError>("it has the version {} of .npy, and only 1 to 3 are known", version);
  const std::int64_t first = version == 1 ? 10 : 12;
  Header header{.bytes = first};
  for (auto i = 8; i < first; ++i) header.bytes += byte_at(i) << 8 * (i - 8);
  if (header.bytes > std::ssize(start))
    throw InputError("its header is truncated, or impossibly long");

  LiteralReader reader(start.substr(first, header.bytes - first));
  std::set<std::string_view> keys;
  reader.expect("{");
  while (!reader.accept("}")) {
    const auto key = *keys.insert(reader.text()).first;
    reader.expect(":");
    if (key == "descr") {
      read_dtype(reader, header);
    } else if (key == "fortran_order") {
      header.is_fortran = reader.truth();
    } else if (key == "shape") {
      header.shape = reader.lengths();
    } else {
      LiteralReader::refuse();
    }
    reader.accept(",");
  }
  if (keys.size() != 3) LiteralReader::refuse();
  if (!is_addressable(header.shape)) throw InputError("its shape is impossibly large");
  while (reader.accept("# headrace_")) {
    const auto name = "headrace_" + std::string(reader.until("="));
    reader.expect("=");
    header.stamps.emplace(name, std::string(reader.until(" \n")));
  }
  return header;
}

std::string header_text(DType dtype, const Shape& shape, const Attributes& stamps) {
  auto literal =
      fmt::format("{{'descr': '{}', 'fortran_order': False, 'shape': ({}{}), }}", type_code(dtype),
                  fmt::join(shape, ", "), shape.size() == 1 ? "," : "");
  for (const auto& [name, stamp] : stamps) literal += fmt::format(" # {}={}", name, *stamp.text());
  const auto length = round_up(10 + std::ssize(literal) + 1, 64) - 10;
  return fmt::format("{}\x01{}{}{}{:{}}\n", signature, '\0', static_cast<char>(length & 0xff),
                     static_cast<char>(length >> 8), literal, length - 1);
}

}  // namespace headrace::io::npy
