#include "io/formats/zarr/metadata.hpp"

#include <charconv>
#include <cstring>
#include <numeric>

#include "core/cf/packing.hpp"
#include "core/errors.hpp"
#include "io/formats/zarr/codecs.hpp"
#include "ops/scalar.hpp"

namespace headrace::io::zarr {
namespace {

using Text = ArrayMetadata::Text;

void set_text(ArrayMetadata& array, Text text, std::int64_t item_bytes) {
  if (item_bytes < 0 || item_bytes > MiB || (item_bytes == 0) != (text == Text::sized) ||
      (text == Text::utf32 && item_bytes % 4 != 0))
    throw InputError("the length of its strings is impossible");
  array.type = "string";
  array.text = text;
  array.item_bytes = item_bytes;
}

void set_number(ArrayMetadata& array, const std::string& name) {
  const auto number = find_number_type(name);
  array.type = number ? std::string(to_string(number->dtype)) : printable(name);
  array.number = number.value_or(NumberType());
  array.item_bytes = width(array.number.dtype);
  if (!number)
    array.obstacle =
        fmt::format("it holds values of '{}', which are not numbers of any dtype", array.type);
}

void read_type_2(ArrayMetadata& array, const Json& type) {
  if (type.is_null()) throw InputError("it has no dtype");
  const auto code = type.is_string() ? text_in(type) : "compound";
  int length = 0;
  if (code.size() > 2) std::from_chars(code.data() + 2, code.data() + code.size(), length);
  if (code == "|O") return set_text(array, Text::sized, 0);
  if (code.starts_with("|S")) return set_text(array, Text::bytes, length);
  if (code.find('U') != 1) return set_number(array, code);
  set_text(array, Text::utf32, std::int64_t{4} * length);
  array.number = find_number_type(code.substr(0, 1) + "u4").value_or(NumberType());
}

void read_type_3(ArrayMetadata& array, const Json& type) {
  const auto name = name_in(type);
  if (name.empty()) throw InputError("it has no data_type");
  const auto& length = member(member(type, "configuration"), "length_bytes");
  if (name == "string" || name == "variable_length_bytes") return set_text(array, Text::sized, 0);
  if (name != "fixed_length_utf32" && name != "null_terminated_bytes")
    return set_number(array, name);
  set_text(array, name == "fixed_length_utf32" ? Text::utf32 : Text::bytes,
           length.is_number_integer() ? length.get<std::int64_t>() : -1);
}

/// Of a dtype that is not complex.
std::optional<FillValue> real_fill(const Json& json, DType dtype) {
  if (const auto text = text_in(json);
      text.starts_with("0x") && std::ssize(text) == 2 + 2 * width(dtype)) {
    std::uint64_t bits = 0;
    if (std::from_chars(text.data() + 2, text.data() + text.size(), bits, 16).ptr !=
        text.data() + text.size())
      return std::nullopt;
    return ops::encode(ops::Integer{bits}, *make_dtype(Kind::unsigned_integer, width(dtype)));
  }
  if (json.is_boolean()) return ops::encode(json.get<bool>(), dtype);
  const auto real = real_in(json);
  if (!real) return std::nullopt;
  if (is_inexact(dtype)) return ops::encode(*real, dtype);
  if (!(std::abs(*real) <= 0x1p64) || *real != std::trunc(*real)) return std::nullopt;
  const auto whole = json.is_number_unsigned()  ? ops::Integer{json.get<std::uint64_t>()}
                     : json.is_number_integer() ? ops::Integer{json.get<std::int64_t>()}
                                                : static_cast<ops::Integer>(*real);
  return ops::fits(whole, dtype) ? std::optional(ops::encode(whole, dtype)) : std::nullopt;
}

void read_fill(ArrayMetadata& array, const Json& json) {
  // That of bytes is in base64, and is hardly ever anything but empty.
  if (array.text != Text::none && array.text != Text::bytes) array.fill_text = text_in(json);
  if (json.is_null() || !find_dtype(array.type)) return;
  const auto dtype = real_dtype(array.number.dtype);
  const bool is_pair = is_complex(array.number.dtype) && json.is_array() && json.size() == 2;
  array.fill = real_fill(is_pair ? json[0] : json, dtype);
  const auto imaginary = is_pair ? real_fill(json[1], dtype) : FillValue();
  if (!array.fill || !imaginary) fail<InputError>("its fill_value is no value of {}", array.type);
  std::copy_n(imaginary->begin(), width(dtype), array.fill->begin() + width(dtype));
}

void read_grid(ArrayMetadata& array, const Json& shape, const Json& chunks) {
  array.shape = lengths_in(shape, "shape", 0);
  if (!is_addressable(array.shape)) throw InputError("its shape is impossibly large");
  // An axis without elements may have chunks without any.
  array.chunks = lengths_in(chunks, "shape of chunks", element_count(array.shape) == 0 ? 0 : 1);
  for (auto& length : array.chunks) length = std::max<std::int64_t>(length, 1);
  if (array.chunks.size() != array.shape.size() || !is_addressable(array.chunks))
    fail<InputError>("its chunks {} do not suit its shape {}", to_string(array.chunks),
                     to_string(array.shape));
  array.order.resize(array.shape.size());
  std::iota(array.order.begin(), array.order.end(), 0);
}

void read_separator(ArrayMetadata& array, const Json& separator, char usual) {
  if (!separator.is_null() && separator != "." && separator != "/")
    throw InputError("its keys are separated by neither '.' nor '/'");
  array.separator = separator.is_null() ? usual : text_in(separator)[0];
}

void read_dims(ArrayMetadata& array, const Json& names) {
  if (!names.is_array() || names.size() != array.shape.size()) return;
  std::transform(names.begin(), names.end(), std::back_inserter(array.dims), text_in);
  if (std::ranges::all_of(array.dims, &std::string::empty)) array.dims.clear();
}

void read_version_2(ArrayMetadata& array, const Json& document, const Json& attributes) {
  read_grid(array, member(document, "shape"), member(document, "chunks"));
  read_type_2(array, member(document, "dtype"));
  const auto& order = member(document, "order");
  if (order != "C" && order != "F") throw InputError("its order is neither C nor F");
  if (order == "F") std::ranges::reverse(array.order);
  array.has_prefix = false;
  read_separator(array, member(document, "dimension_separator"), '.');
  read_codecs_2(array, member(document, "filters"), member(document, "compressor"));
  read_dims(array, member(attributes, "_ARRAY_DIMENSIONS"));
  array.fill_marks_missing = array.attributes.erase("_ARRAY_DIMENSIONS") != 0;
}

void read_version_3(ArrayMetadata& array, const Json& document) {
  constexpr std::array known{"attributes", "chunk_grid",      "chunk_key_encoding", "codecs",
                             "data_type",  "dimension_names", "fill_value",         "node_type",
                             "shape",      "zarr_format"};
  for (const auto& entry : document.items()) {
    const bool is_unused = entry.key() == "storage_transformers" && entry.value().empty();
    if (std::ranges::count(known, entry.key()) == 0 && !is_unused &&
        member(entry.value(), "must_understand") != false)
      fail<InputError>("its field '{}' is not supported", printable(entry.key()));
  }
  const auto& grid = member(document, "chunk_grid");
  if (name_in(grid) != "regular")
    fail<InputError>("its chunk_grid '{}' is not supported", printable(name_in(grid)));
  read_grid(array, member(document, "shape"), member(member(grid, "configuration"), "chunk_shape"));
  read_type_3(array, member(document, "data_type"));
  const auto& keys = member(document, "chunk_key_encoding");
  array.has_prefix = name_in(keys) == "default";
  if (!array.has_prefix && name_in(keys) != "v2")
    fail<InputError>("its chunk_key_encoding '{}' is not supported", printable(name_in(keys)));
  read_separator(array, member(member(keys, "configuration"), "separator"),
                 array.has_prefix ? '/' : '.');
  read_codecs_3(array, member(document, "codecs"));
  read_dims(array, member(document, "dimension_names"));
  if (const auto fill = real_from_base64(text_of(array.attributes, "_FillValue"));
      fill && kind_of(array.number.dtype) == Kind::floating)
    array.attributes.insert_or_assign("_FillValue", *fill);
}

}  // namespace

std::string Chunking::key(const Shape& element) const {
  std::string text = has_prefix ? "c" : "";
  for (std::size_t axis = 0; axis < element.size(); ++axis) {
    if (!text.empty()) text += separator;
    text += std::to_string(element[axis] / cells()[axis]);
  }
  return text.empty() ? "0" : text;
}

std::int64_t Chunking::chunks_in_a_shard() const {
  return element_count(shards) / element_count(chunks);
}

std::int64_t Chunking::slot(const Shape& element) const {
  std::int64_t number = 0;
  for (std::size_t axis = 0; axis < shards.size(); ++axis)
    number = number * (shards[axis] / chunks[axis]) + element[axis] % shards[axis] / chunks[axis];
  return number;
}

ArrayMetadata parse_array(int version, const Json& document, const Json& attributes) {
  ArrayMetadata array;
  array.attributes = attributes_from(attributes);
  version == 2 ? read_version_2(array, document, attributes) : read_version_3(array, document);
  read_fill(array, member(document, "fill_value"));
  if (element_count(array.chunks) > most_chunk_bytes / std::max<std::int64_t>(array.item_bytes, 1))
    fail<InputError>("its chunks {} are impossibly large: one may take at most {}",
                     to_string(array.chunks), format_bytes(most_chunk_bytes));
  const bool is_real = find_dtype(array.type) && array.number.dtype != DType::boolean &&
                       !is_complex(array.number.dtype);
  array.fill_marks_missing &= is_real && array.fill.has_value();
  const auto fill = array.attributes.find("_FillValue");
  if (fill == array.attributes.end()) return array;
  if (!is_real) {
    array.attributes.erase(fill);
  } else if (is_inexact(array.number.dtype) == is_inexact(fill->second.dtype) &&
             real_fill(attributes_json({*fill}, version).at("_FillValue"), array.number.dtype)) {
    fill->second.dtype = array.number.dtype;
  }
  return array;
}

}  // namespace headrace::io::zarr
