#include "io/formats/zarr/write/new_array.hpp"

#include <bit>
#include <climits>
#include <cmath>

#include "core/errors.hpp"
#include "io/formats/results/attributes.hpp"
#include "io/formats/results/checks.hpp"
#include "io/formats/zarr/codecs.hpp"
#include "plan/lower/chunking.hpp"

namespace headrace::io::zarr {
namespace {

constexpr const char* own_endian = std::endian::native == std::endian::little ? "little" : "big";

/// About 1 MiB, as far as halving the shard gets there.
Shape chunks_dividing(Shape shard, DType dtype) {
  while (byte_count(shard, dtype) > MiB) {
    const auto longest = std::ranges::max_element(
        shard, {}, [](auto length) { return length % 2 == 0 ? length : 0; });
    if (*longest % 2 != 0) break;
    *longest /= 2;
  }
  return shard;
}

Shape checked_shards(Shape shards, const Chunking& chunking, const std::string& path) {
  for (std::size_t axis = 0; axis < shards.size(); ++axis) {
    const auto [length, chunk] = std::pair(chunking.shape[axis], chunking.chunks[axis]);
    if (shards[axis] == -1 || shards[axis] >= length)
      shards[axis] = round_up(std::max<std::int64_t>(length, 1), chunk);
    if (shards[axis] % chunk != 0)
      fail<ProgramError>("the chunks {} of {} do not divide the shards {}",
                         to_string(chunking.chunks), printable(path), to_string(shards));
  }
  if (element_count(shards) / element_count(chunking.chunks) > most_chunks_in_a_shard)
    fail<ProgramError>("a shard of {} may hold at most {} chunks", printable(path),
                       most_chunks_in_a_shard);
  return shards;
}

Chunking chunking_of(const graph::NodePtr& node, const std::string& path,
                     const StorageOptions& options) {
  const auto& shards = options.shard_shape;
  if (!shards.empty() &&
      (shards.size() != node->shape.size() ||
       std::ranges::any_of(shards, [](auto length) { return length < 1 && length != -1; }))) {
    fail<ProgramError>(
        "the shards {} do not suit {}, of shape {}: each axis needs a length, or -1 for all of it",
        to_string(shards), printable(path), to_string(node->shape));
  }
  Chunking chunking{node->shape, options.chunks};
  if (options.chunks.empty() && !shards.empty()) {
    chunking.chunks = node->shape;
    for (std::size_t axis = 0; axis < shards.size(); ++axis) {
      // Where one shard is all of an axis, it may be longer than that.
      chunking.chunks[axis] =
          shards[axis] == -1 || shards[axis] >= node->shape[axis]
              ? static_cast<std::int64_t>(std::bit_ceil<std::uint64_t>(node->shape[axis]))
              : shards[axis];
    }
    chunking.chunks = chunks_dividing(chunking.chunks, node->dtype);
  } else if (options.chunks.empty()) {
    chunking.chunks = node->shape.empty() || element_count(node->shape) == 0
                          ? Shape(node->shape.size(), 1)
                          : plan::natural_chunks(node);
  }
  chunking.chunks = checked_chunks(chunking.chunks, *node, path);
  for (auto& length : chunking.chunks) length = std::max<std::int64_t>(length, 1);
  if (!shards.empty()) chunking.shards = checked_shards(shards, chunking, path);
  return chunking;
}

/// The `_FillValue`, if it is one number that the dtype holds.
std::optional<ops::Scalar> given_fill(const NewArray& array) {
  const auto found = array.attributes.find("_FillValue");
  const auto dtype = array.output.dtype;
  if (found == array.attributes.end() || !array.node || dtype == DType::boolean ||
      is_complex(dtype))
    return std::nullopt;
  return std::visit(
      [&]<class T>(const std::vector<T>& values) -> std::optional<ops::Scalar> {
        if constexpr (std::is_arithmetic_v<T>) {
          if (values.size() != 1) return std::nullopt;
          const auto real = static_cast<double>(values[0]);
          if (is_inexact(dtype)) return ops::decode(ops::encode(real, dtype).data(), dtype);
          if (std::abs(real) <= 0x1p64 && real == std::trunc(real) &&
              ops::fits(static_cast<ops::Integer>(values[0]), dtype))
            return static_cast<ops::Integer>(values[0]);
        }
        return std::nullopt;
      },
      found->second.values);
}

Json scalar_json(const ops::Scalar& value) {
  const auto* whole = std::get_if<ops::Integer>(&value);
  if (whole == nullptr) return real_json(ops::to_double(value));
  return *whole < 0 ? Json(static_cast<std::int64_t>(*whole))
                    : Json(static_cast<std::uint64_t>(*whole));
}

/// NaN shows where a chunk has been lost.
Json usual_fill(const NewArray& array) {
  const auto dtype = array.output.dtype;
  if (array.texts) return "";
  if (is_complex(dtype)) return Json::array({"NaN", "NaN"});
  return dtype == DType::boolean ? Json(false) : is_inexact(dtype) ? Json("NaN") : Json(0);
}

Json extension(const char* name, const Json& settings) {
  return {{"name", name}, {"configuration", settings}};
}

Json codecs_3(const NewArray& array) {
  const auto bytes = extension("bytes", {{"endian", own_endian}});
  auto codecs = Json::array({array.texts ? extension("vlen-utf8", Json::object()) : bytes});
  for (const auto& filter : array.output.pipeline.filters())
    codecs.push_back(codec_json(filter, 3));
  if (array.chunking.shards.empty()) return codecs;
  return Json::array(
      {extension("sharding_indexed", {{"chunk_shape", array.chunking.chunks},
                                      {"codecs", codecs},
                                      {"index_codecs", Json::array({bytes, {{"name", "crc32c"}}})},
                                      {"index_location", "end"}})});
}

}  // namespace

bool NewArray::is_coordinate() const {
  return dims && dims->size() == 1 && group_of(output.path) + dims->front() == output.path;
}

bool is_node_name(std::string_view name) {
  return !name.empty() && !name.starts_with(".z") &&
         name.find_first_not_of('.') != std::string_view::npos && name != "zarr.json" &&
         name.size() <= NAME_MAX && name.find_first_of("/\\") == std::string_view::npos &&
         is_utf8(std::string(name));
}

std::string node_path(std::string_view name) {
  auto path = normal_path(name);
  for (const auto& part : std::filesystem::path(path).relative_path()) {
    if (!is_node_name(part.native()))
      fail<ProgramError>("'{}' cannot be the name of an array or group in a Zarr store",
                         printable(name));
  }
  return path;
}

void require_utf8(const Attributes& attributes, const std::string& path) {
  for (const auto& [name, attribute] : attributes) {
    const auto* texts = std::get_if<std::vector<std::string>>(&attribute.values);
    if (!is_utf8(name) || (texts != nullptr && !std::ranges::all_of(*texts, is_utf8)))
      fail<ProgramError>("{}@{} is text that is not UTF-8, which a Zarr store cannot hold",
                         printable(path.empty() ? "/" : path), printable(name));
  }
}

NewArray plan_array(const graph::NodePtr& node, std::string_view name,
                    const StorageOptions& options) {
  NewArray array{{node_path(name), node->dtype, node->shape},
                 node,
                 nullptr,
                 options,
                 with_program(result_attributes(node, options), options.program)};
  check_labels(options, *node, array.output.path);
  output_filters(options.compress, node->dtype, 3);
  if (options.is_copy) require_utf8(array.attributes, array.output.path);
  // Other readers know nothing of netCDF's default.
  if (has_netcdf_fill(*node) && (node->dtype == DType::float32 || node->dtype == DType::float64))
    array.attributes.emplace("_FillValue", default_fill_attribute(node->dtype));
  array.chunking = chunking_of(node, array.output.path, options);
  if (element_count(node->shape) > 0) array.output.chunks = array.chunking.chunks;
  return array;
}

NewArray plan_texts(const TextArray& texts, std::string_view name, const StorageOptions& options) {
  NewArray array{{.path = node_path(name), .shape = texts.shape},
                 nullptr,
                 texts.texts,
                 options,
                 options.attrs};
  require_utf8(array.attributes, array.output.path);
  if (!std::ranges::all_of(*texts.texts, is_utf8))
    fail<ProgramError>("{} is text that is not UTF-8, which a Zarr store cannot hold",
                       printable(array.output.path));
  array.chunking = {texts.shape, texts.shape};
  for (auto& length : array.chunking.chunks) length = std::max<std::int64_t>(length, 1);
  return array;
}

void fit_to_version(NewArray& array, int version) {
  if (version == 2 && !array.chunking.shards.empty())
    throw ProgramError(
        "Zarr 2 has no shards; leave out --shard-shape, or write a store of version 3");
  array.chunking.has_prefix = version == 3;
  array.chunking.separator = version == 3 || array.options.pyramid ? '/' : '.';
  auto& output = array.output;
  if (!output.chunks.empty())
    output.pipeline = output_filters(array.options.compress, output.dtype, version);
  // What a chunk holds beyond the array's end comes into sight if that is extended.
  const auto usual = !is_inexact(output.dtype)  ? ops::Scalar(false)
                     : is_complex(output.dtype) ? ops::Scalar(std::complex<double>(NAN, NAN))
                                                : ops::Scalar(double{NAN});
  output.padding =
      ops::encode(given_fill(array).value_or(version == 3 ? usual : false), output.dtype);
}

Documents array_documents(const NewArray& array, int version) {
  const auto fill = given_fill(array);
  auto kept = array.attributes;
  if (fill || !array.node) kept.erase("_FillValue");
  auto attributes = attributes_json(kept, version);
  const auto dtype = array.output.dtype;
  const auto& chunking = array.chunking;
  if (version == 3) {
    if (fill)
      attributes["_FillValue"] =
          is_inexact(dtype) ? Json(base64_of(ops::to_double(*fill))) : scalar_json(*fill);
    Json document{
        {"zarr_format", 3},
        {"node_type", "array"},
        {"shape", chunking.shape},
        {"data_type", array.texts ? "string" : to_string(dtype)},
        {"chunk_grid", extension("regular", {{"chunk_shape", chunking.cells()}})},
        {"chunk_key_encoding", extension(chunking.has_prefix ? "default" : "v2",
                                         {{"separator", std::string{chunking.separator}}})},
        {"fill_value", fill ? scalar_json(*fill) : usual_fill(array)},
        {"codecs", codecs_3(array)},
        {"attributes", attributes}};
    if (array.dims) document["dimension_names"] = *array.dims;
    return {{"zarr.json", document}};
  }
  // xarray takes the fill value of version 2 for the mark of missing values.
  if (array.dims && !array.options.pyramid) {
    attributes["_ARRAY_DIMENSIONS"] = *array.dims;
  } else if (fill) {
    attributes["_FillValue"] = scalar_json(*fill);
  }
  const auto& filters = array.output.pipeline.filters();
  return {{".zattrs", attributes},
          {".zarray",
           {{"zarr_format", 2},
            {"shape", chunking.shape},
            {"chunks", chunking.chunks},
            {"dtype", array.texts ? "|O" : type_code(dtype)},
            {"order", "C"},
            {"fill_value", fill ? scalar_json(*fill) : Json()},
            {"dimension_separator", std::string(1, chunking.separator)},
            {"filters", array.texts ? Json::array({{{"id", "vlen-utf8"}}}) : Json()},
            {"compressor", filters.empty() ? Json() : codec_json(filters[0], 2)}}}};
}

Documents group_documents(const Json& attributes, int version) {
  if (version == 2) return {{".zgroup", {{"zarr_format", 2}}}, {".zattrs", attributes}};
  return {{"zarr.json", {{"zarr_format", 3}, {"node_type", "group"}, {"attributes", attributes}}}};
}

std::vector<std::byte> texts_chunk(const std::vector<std::string>& texts) {
  std::vector<std::byte> chunk;
  const auto add_size = [&](std::size_t size) {
    for (int shift = 0; shift < 32; shift += 8)
      chunk.push_back(static_cast<std::byte>(size >> shift));
  };
  add_size(texts.size());
  for (const auto& text : texts) {
    add_size(text.size());
    std::ranges::copy(std::as_bytes(std::span(text)), std::back_inserter(chunk));
  }
  return chunk;
}

}  // namespace headrace::io::zarr
