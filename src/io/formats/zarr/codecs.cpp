#include "io/formats/zarr/codecs.hpp"

#include <bit>

#include "core/errors.hpp"
#include "io/codecs/numbers.hpp"

namespace headrace::io::zarr {
namespace {

constexpr std::size_t most_codecs = 16;

bool is_swapped(const Json& settings) {
  const auto endian = text_in(member(settings, "endian"));
  if (!endian.empty() && endian != "big" && endian != "little")
    throw InputError("its byte order is neither little nor big");
  return !endian.empty() && (endian == "big") != (std::endian::native == std::endian::big);
}

/// Follows the steps of encoding, from the array's elements to the stored bytes.
class ChainBuilder {
 public:
  explicit ChainBuilder(ArrayMetadata& array) : array_(array), current_(array.number) {}

  void add(std::string name, const Json& settings) {
    if (++steps_ > most_codecs) throw InputError("it has impossibly many codecs");
    if (name.starts_with("numcodecs.")) name.erase(0, name.find('.') + 1);
    if (name == "transpose")
      return transpose(lengths_in(member(settings, "order"), "order of axes", 0));
    if (name == "bytes") return serialise(is_swapped(settings));
    if (name == "vlen-utf8" || name == "vlen-bytes") return size_texts(name);
    if (name == "bitround" && !is_bytes_) return;  // Its values are as they were rounded.
    if (name == "delta" || name == "fixedscaleoffset" || name == "quantize" || name == "astype")
      return convert(name, settings);
    if (name == "packbits" && array_.type == "bool" && !is_bytes_ && filters_.empty())
      return filters_.push_back({&counted_bits_codec});
    is_bytes_ = true;
    const auto& level = member(settings, "level");
    const auto levels =
        level.is_number_integer() ? std::vector{level.get<unsigned>()} : std::vector<unsigned>();
    const auto location = text_in(member(settings, "location"));
    const unsigned leads = location == "start" || (location.empty() && name != "crc32c") ? 1 : 0;
    const auto& size = member(settings, "elementsize");
    const std::map<std::string, Filter> known{
        {"adler32", {&adler32_codec, {leads}}},
        {"blosc", {&blosc_codec}},
        {"crc32", {&crc32_codec, {leads}}},
        {"crc32c", {&crc32c_codec, {leads}}},
        {"fletcher32", {&fletcher32_codec}},
        {"gzip", {&gzip_file_codec, levels}},
        {"lz4", {&sized_lz4_codec}},
        {"shuffle",
         {&shuffle_codec, {size.is_number_unsigned() ? std::max(size.get<unsigned>(), 1U) : 4}}},
        {"zlib", {&deflate_codec, levels}},
        {"zstd", {&zstd_codec, levels}}};
    known.contains(name) ? filters_.push_back(known.at(name)) : refuse(name);
  }

  void refuse(const std::string& name, std::string_view where = {}) {
    filters_.push_back({nullptr, {}, printable(name)});
    if (array_.obstacle.empty())
      array_.obstacle = fmt::format("its codec '{}' is not supported{}", printable(name), where);
  }

  void finish() {
    if (array_.text == ArrayMetadata::Text::sized && !has_sizes_ && array_.obstacle.empty())
      array_.obstacle = "it holds objects, which are not numbers of any dtype";
    array_.filters = FilterChain(std::move(filters_));
  }

 private:
  void transpose(const Shape& order) {
    if (!std::ranges::is_permutation(order, array_.order))
      throw InputError("its order of axes is impossible");
    if (is_bytes_ || !filters_.empty()) return refuse("transpose", " after another");
    const auto before = array_.order;
    std::ranges::transform(order, array_.order.begin(), [&](auto axis) { return before[axis]; });
    is_transposed_ = true;
  }

  void size_texts(const std::string& name) {
    if (array_.text != ArrayMetadata::Text::sized || !filters_.empty())
      refuse(name, " for this type");
    is_bytes_ = has_sizes_ = true;
  }

  /// In version 3 numbers have no byte order until this step.
  void serialise(bool swapped) {
    is_bytes_ = true;
    if (filters_.empty()) {
      array_.number.is_swapped = swapped && array_.item_bytes > 1;
    } else if (filters_.back().parameters.size() == Conversion().parameters().size()) {
      auto conversion = Conversion::of(filters_.back());
      conversion.stored.is_swapped = swapped;
      filters_.back().parameters = conversion.parameters();
    }
  }

  void convert(const std::string& name, const Json& settings) {
    const auto type = [&](const char* key, std::optional<NumberType> otherwise) {
      return member(settings, key).is_null() ? otherwise
                                             : find_number_type(text_in(member(settings, key)));
    };
    const auto decoded = type(name == "astype" ? "decode_dtype" : "dtype", current_);
    const auto stored = type(name == "astype" ? "encode_dtype" : "astype", decoded);
    const auto is_plain = [](const std::optional<NumberType>& each) {
      return each && (is_integer(each->dtype) || each->dtype == DType::float32 ||
                      each->dtype == DType::float64);
    };
    if (name == "quantize" && decoded && stored && decoded->dtype == stored->dtype &&
        decoded->is_swapped == stored->is_swapped)
      return;
    if (is_bytes_ || (is_transposed_ && name == "delta")) return refuse(name, " after another");
    if (!is_plain(decoded) || !is_plain(stored) || width(decoded->dtype) != width(current_.dtype) ||
        width(stored->dtype) > array_.item_bytes)
      return refuse(name, " for these types");
    const Conversion conversion{*decoded, *stored, real_in(member(settings, "scale")).value_or(1),
                                real_in(member(settings, "offset")).value_or(0)};
    filters_.push_back({name == "delta"              ? &delta_codec
                        : name == "fixedscaleoffset" ? &scale_offset_codec
                                                     : &astype_codec,
                        conversion.parameters()});
    current_ = *stored;
  }

  ArrayMetadata& array_;
  NumberType current_;
  std::vector<Filter> filters_;
  std::size_t steps_ = 0;
  bool is_bytes_ = false;
  bool is_transposed_ = false;
  bool has_sizes_ = false;
};

const Json& list_of_codecs(const Json& list) {
  if (!list.is_array() || list.empty()) throw InputError("its list of codecs is missing");
  return list;
}

void read_sharding(ArrayMetadata& array, const Json& settings, ChainBuilder& chain) {
  array.shards = std::exchange(array.chunks,
                               lengths_in(member(settings, "chunk_shape"), "shape of chunks", 1));
  if (!std::ranges::equal(array.shards, array.chunks,
                          [](auto shard, auto chunk) { return shard % chunk == 0; }))
    fail<InputError>("its chunks {} do not divide its shards {}", to_string(array.chunks),
                     to_string(array.shards));
  if (array.shards.empty()) chain.refuse("sharding_indexed", " for a single value");
  if (array.chunks_in_a_shard() > most_chunks_in_a_shard)
    fail<InputError>("its shards have {} chunks each, and may have at most {}",
                     array.chunks_in_a_shard(), most_chunks_in_a_shard);
  const auto location = text_in(member(settings, "index_location"));
  if (!location.empty() && location != "start" && location != "end")
    throw InputError("its index is neither at the start nor at the end");
  array.index_leads = location == "start";
  for (const auto& codec : list_of_codecs(member(settings, "index_codecs"))) {
    if (name_in(codec) == "bytes") {
      array.index_is_swapped = is_swapped(member(codec, "configuration"));
    } else if (name_in(codec) != "crc32c" || std::exchange(array.index_has_checksum, true)) {
      chain.refuse(name_in(codec), " for the index of a shard");
    }
  }
}

}  // namespace

Shape lengths_in(const Json& list, std::string_view what, std::int64_t least) {
  const auto is_length = [&](const Json& item) {
    return item.is_number_integer() && item.get<std::int64_t>() >= least;
  };
  if (!list.is_array() || !std::all_of(list.begin(), list.end(), is_length))
    fail<InputError>("its {} is missing or impossible", what);
  auto lengths = list.get<Shape>();
  if (least > 0 ? !is_addressable(lengths) : lengths.size() > max_rank)
    fail<InputError>("its {} is impossibly large", what);
  return lengths;
}

std::string name_in(const Json& extension) {
  return text_in(extension.is_object() ? member(extension, "name") : extension);
}

void read_codecs_2(ArrayMetadata& array, const Json& filters, const Json& compressor) {
  ChainBuilder chain(array);
  for (const auto& filter : filters) chain.add(text_in(member(filter, "id")), filter);
  if (!compressor.is_null()) chain.add(text_in(member(compressor, "id")), compressor);
  chain.finish();
}

void read_codecs_3(ArrayMetadata& array, const Json& codecs) {
  ChainBuilder chain(array);
  const auto* list = &list_of_codecs(codecs);
  if (list->size() == 1 && name_in(list->front()) == "sharding_indexed") {
    const auto& settings = member(list->front(), "configuration");
    read_sharding(array, settings, chain);
    list = &list_of_codecs(member(settings, "codecs"));
  }
  for (const auto& codec : *list) {
    const auto name = name_in(codec);
    name == "sharding_indexed" ? chain.refuse(name, " within or beside another")
                               : chain.add(name, member(codec, "configuration"));
  }
  chain.finish();
}

FilterChain output_filters(std::string_view compress, DType dtype, int version) {
  const auto wanted =
      FilterChain::for_output(compress.empty() ? "zstd" : compress, dtype).filters();
  if (wanted.empty()) return {};
  // Version 3 has no shuffle of its own, nor LZ4, but Blosc has both.
  auto filter = wanted.back();
  if (filter.codec == &deflate_codec && version == 3) filter.codec = &gzip_file_codec;
  if (filter.codec == &lz4_codec || filter.codec == &bitshuffle_codec)
    filter = {&blosc_lz4_codec,
              {static_cast<unsigned>(width(dtype)), filter.codec == &lz4_codec ? 1U : 2U}};
  return FilterChain({filter});
}

Json codec_json(const Filter& filter, int version) {
  const auto name = filter.codec == &deflate_codec ? "zlib" : filter.codec->name;
  Json settings{{"level", filter.parameter(0)}};
  if (name == "zstd" && version == 3) settings["checksum"] = true;
  if (name == "blosc") {
    settings = {
        {"cname", "lz4"}, {"clevel", 5}, {"shuffle", filter.parameter(1)}, {"blocksize", 0}};
    if (version == 3)
      settings.update({{"shuffle", filter.parameter(1) == 1 ? "shuffle" : "bitshuffle"},
                       {"typesize", filter.parameter(0)}});
  }
  if (version == 3) return {{"name", name}, {"configuration", settings}};
  settings["id"] = name;
  return settings;
}

}  // namespace headrace::io::zarr
