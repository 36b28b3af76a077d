// The few declarations that are needed stand here, so that no build needs nvCOMP's headers. They
// are those of version 5: version 6 sizes its temporary memory through other arguments.
#include "backends/cuda/runtime/nvcomp.hpp"

#include <array>

#include "core/errors.hpp"

namespace headrace::cuda {
namespace {

struct DecompressOptions {
  /// Not the decompression engine of newer GPUs, which does not promise to report damage.
  int backend = 2;
  std::array<char, 60> others{};
};

struct NvcompProperties {
  std::uint32_t version = 0;
  std::uint32_t runtime_version = 0;
};

struct Format {
  Format(const platform::Library& library, std::string_view name)
      : temporary_bytes(reinterpret_cast<decltype(temporary_bytes)>(library.symbol(
            fmt::format("nvcompBatched{}DecompressGetTempSizeAsync", name).c_str()))),
        decompress(reinterpret_cast<decltype(decompress)>(
            library.symbol(fmt::format("nvcompBatched{}DecompressAsync", name).c_str()))) {}

  int (*temporary_bytes)(std::size_t blocks, std::size_t block_bytes, DecompressOptions,
                         std::size_t* result, std::size_t total_bytes);
  int (*decompress)(const void* const* from, const std::size_t* stored_bytes,
                    const std::size_t* bytes, std::size_t* bytes_made, std::size_t blocks,
                    void* temporary, std::size_t temporary_bytes, void* const* to,
                    DecompressOptions, int* statuses, CUstream);
};

struct Nvcomp {
  platform::Library library{{"libnvcomp.so.5"},
                            "nvCOMP 5 is not installed, so the CPU decodes every chunk"};
  /// In the order of Coding::Compression.
  std::array<Format, 3> formats{{{library, "LZ4"}, {library, "Deflate"}, {library, "Zstd"}}};
};

const Nvcomp& nvcomp() {
  static const Nvcomp loaded;
  return loaded;
}

const Format& format_of(const Coding& coding) {
  return nvcomp().formats.at(static_cast<std::size_t>(coding.compression));
}

void check_nvcomp(int status) {
  if (status != 0) fail<ResourceError>("nvCOMP failed with status {}; use --device cpu", status);
}

}  // namespace

std::string nvcomp_version() {
  NvcompProperties properties;
  check_nvcomp(reinterpret_cast<int (*)(NvcompProperties*)>(
      nvcomp().library.symbol("nvcompGetProperties"))(&properties));
  const auto version = properties.version;
  return fmt::format("{}.{}.{}", version / 1000, version / 100 % 10, version % 100);
}

std::int64_t decompression_bytes(const Coding& coding, std::int64_t blocks) {
  std::size_t bytes = 0;
  check_nvcomp(format_of(coding).temporary_bytes(blocks, coding.block_bytes, {}, &bytes,
                                                 blocks * coding.block_bytes));
  return static_cast<std::int64_t>(bytes);
}

void decompress(const Context& context, CUstream stream, const Coding& coding,
                const BlockTable& table, std::int64_t blocks, std::span<std::byte> temporary) {
  const auto& format = format_of(coding);
  int status = 0;
  const auto entered = context.within([&] {
    status =
        format.decompress(table.from, table.stored_bytes, table.bytes, table.bytes_made, blocks,
                          temporary.data(), temporary.size(), table.to, {}, table.statuses, stream);
    return CUDA_SUCCESS;
  });
  driver().check(entered, "decode");
  check_nvcomp(status);
}

}  // namespace headrace::cuda
