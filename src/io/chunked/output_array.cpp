#include "io/chunked/output_array.hpp"

#include "core/errors.hpp"
#include "io/chunked/mapping.hpp"
#include "io/codecs/blocks.hpp"

namespace headrace::io {

Layout OutputArray::layout(const std::filesystem::path& file) const {
  Layout result{
      .dtype = dtype,
      .shape = shape,
      .chunks = chunks,
      .label = printable(path.empty() ? file.string() : fmt::format("{}:{}", file.string(), path)),
      .method = "contiguous"};
  if (mapped) result.spare_bytes = result.page_bytes = huge_page_bytes;
  if (!chunks.empty()) {
    const auto chunk_bytes = byte_count(chunks, dtype);
    const auto names = pipeline.names();
    result.codec_ns_per_byte = pipeline.encode_ns_per_byte();
    result.spare_bytes = 2 * FilterChain::room_bytes(chunk_bytes) +
                         pipeline.encoder_bytes(chunk_bytes) + working_bytes;
    if (working_bytes == 0) {
      result.coding = output_coding_of(pipeline, dtype, chunk_bytes);
      result.chunk_form = pipeline.form(dtype);
    }
    result.padding = padding;
    result.method = fmt::format("chunks {}", to_string(chunks));
    if (!names.empty())
      result.method += fmt::format(" with {}, encoded in parallel", fmt::join(names, " + "));
  }
  if (shards.empty()) return result;
  result.files = std::ssize(shards);
  result.method += fmt::format(", in {} shards of {}", shards.size(), to_string(shards[0].extent));
  return result;
}

}  // namespace headrace::io
