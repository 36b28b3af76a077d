#include "storage/hdf5/output_dataset.hpp"

#include <fmt/ranges.h>

#include "core/errors.hpp"
#include "storage/mapping.hpp"

namespace headrace::storage::hdf5 {

Layout OutputDataset::layout(const std::filesystem::path& file) const {
  Layout result{.dtype = dtype,
                .shape = shape,
                .chunks = chunks,
                .label = printable(fmt::format("{}:{}", file.string(), path)),
                .method = "contiguous"};
  if (mapped) result.scratch_bytes = result.page_bytes = huge_page_bytes;
  if (chunks.empty()) return result;
  result.codec_ns_per_byte = pipeline.encode_ns_per_byte();
  const auto chunk_bytes = element_count(chunks) * width(dtype);
  result.scratch_bytes =
      2 * Pipeline::room_bytes(chunk_bytes) + pipeline.encoder_bytes(chunk_bytes);
  const auto names = pipeline.names();
  if (names.empty()) {
    result.method = fmt::format("chunks {}", to_string(chunks));
    return result;
  }
  result.method = fmt::format("chunks {} with {}, encoded in parallel", to_string(chunks),
                              fmt::join(names, " + "));
  return result;
}

std::string normal_path(std::string_view path) {
  std::string normal;
  for (const auto& name : std::filesystem::path(path).relative_path()) {
    if (!name.empty() && name != ".") normal += "/" + name.string();
  }
  if (normal.empty() || (normal + '/').find("/../") != std::string::npos ||
      normal.find('\0') != std::string::npos) {
    fail<ProgramError>("'{}' cannot be the name of a dataset", printable(path));
  }
  return normal;
}

}  // namespace headrace::storage::hdf5
