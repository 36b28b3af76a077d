// The few declarations that are needed stand here, so that no build needs nvCOMP's headers. They
// are those of version 6. In version 5 the functions that size temporary memory have other names,
// and lack the stream, which as their last argument they can be given all the same.
#include "backends/cuda/codecs/nvcomp.hpp"

#include "core/errors.hpp"

namespace headrace::cuda {
namespace {

struct NvcompOptions {
  int first = 0;
  std::array<char, 60> others{};
};

/// Not the decompression engine of newer GPUs, which does not promise to report damage.
constexpr NvcompOptions with_cuda_backend{2};

struct NvcompProperties {
  std::uint32_t version = 0;
  std::uint32_t runtime_version = 0;
};

void check_nvcomp(int status) {
  if (status != 0) fail<ResourceError>("nvCOMP failed with status {}; use --device cpu", status);
}

struct Format {
  Format(const platform::Library& library, std::string_view name, std::uint32_t version) {
    const auto load = [&]<class Function>(Function& function, std::string_view what) {
      function = reinterpret_cast<Function>(
          library.symbol(fmt::format("nvcompBatched{}{}", name, what).c_str()));
    };
    const auto* ending = version < 6000 ? "Async" : "";
    load(decompression_bytes, fmt::format("DecompressGetTempSize{}", ending));
    load(compression_bytes, fmt::format("CompressGetTempSize{}", ending));
    load(largest, "CompressGetMaxOutputChunkSize");
    load(decompress, "DecompressAsync");
    load(compress, "CompressAsync");
  }

  using Sizing = int (*)(std::size_t blocks, std::size_t block_bytes, NvcompOptions,
                         std::size_t* result, std::size_t total_bytes, CUstream);
  Sizing decompression_bytes = nullptr;
  Sizing compression_bytes = nullptr;
  int (*largest)(std::size_t block_bytes, NvcompOptions, std::size_t* result) = nullptr;
  int (*decompress)(const void* const* from, const std::size_t* stored_bytes,
                    const std::size_t* bytes, std::size_t* bytes_made, std::size_t blocks,
                    void* temporary, std::size_t temporary_bytes, void* const* to, NvcompOptions,
                    int* statuses, CUstream) = nullptr;
  int (*compress)(const void* const* from, const std::size_t* bytes, std::size_t block_bytes,
                  std::size_t blocks, void* temporary, std::size_t temporary_bytes, void* const* to,
                  std::size_t* stored_bytes, NvcompOptions, int* statuses, CUstream) = nullptr;
};

struct Nvcomp {
  platform::Library library{{"libnvcomp.so.6", "libnvcomp.so.5"},
                            "nvCOMP 5 or 6 is not installed, so LZ4 and zstd stay with the CPU"};
  std::uint32_t version = [this] {
    NvcompProperties properties;
    check_nvcomp(reinterpret_cast<int (*)(NvcompProperties*)>(
        library.symbol("nvcompGetProperties"))(&properties));
    return properties.version;
  }();
  Format lz4{library, "LZ4", version};
  Format zstd{library, "Zstd", version};
};

const Nvcomp& nvcomp() {
  static const Nvcomp loaded;
  return loaded;
}

const Format& format_of(const Coding& coding) {
  return coding.compression == Coding::Compression::lz4 ? nvcomp().lz4 : nvcomp().zstd;
}

template <class Call>
void call_nvcomp(const Context& context, Call call) {
  int status = 0;
  const auto entered = context.within([&] {
    status = call();
    return CUDA_SUCCESS;
  });
  driver().check(entered, "call nvCOMP");
  check_nvcomp(status);
}

}  // namespace

std::string nvcomp_version() {
  const auto version = nvcomp().version;
  return fmt::format("{}.{}.{}", version / 1000, version / 100 % 10, version % 100);
}

std::int64_t decompression_bytes(const Coding& coding, std::int64_t blocks) {
  std::size_t bytes = 0;
  check_nvcomp(format_of(coding).decompression_bytes(blocks, coding.block_bytes, with_cuda_backend,
                                                     &bytes, blocks * coding.block_bytes, nullptr));
  return static_cast<std::int64_t>(bytes);
}

void decompress(const Context& context, CUstream stream, const Coding& coding,
                const BlockTable& table, std::int64_t blocks, std::span<std::byte> temporary) {
  const auto& format = format_of(coding);
  call_nvcomp(context, [&] {
    return format.decompress(table.from, table.stored_bytes, table.bytes, table.bytes_made, blocks,
                             temporary.data(), temporary.size(), table.to, with_cuda_backend,
                             table.statuses, stream);
  });
}

std::int64_t compressed_block_bytes(const Coding& coding) {
  std::size_t bytes = 0;
  check_nvcomp(format_of(coding).largest(coding.block_bytes, {}, &bytes));
  return static_cast<std::int64_t>(bytes);
}

std::int64_t compression_bytes(const Context* context, const Coding& coding, std::int64_t blocks) {
  const auto& format = format_of(coding);
  std::size_t bytes = 4 * blocks * coding.block_bytes;
  if (context != nullptr) {
    call_nvcomp(*context, [&] {
      return format.compression_bytes(blocks, coding.block_bytes, {}, &bytes,
                                      blocks * coding.block_bytes, nullptr);
    });
  }
  return static_cast<std::int64_t>(bytes);
}

void compress(const Context& context, CUstream stream, const Coding& coding,
              const BlockTable& table, std::int64_t blocks, std::span<std::byte> temporary) {
  const auto& format = format_of(coding);
  call_nvcomp(context, [&] {
    return format.compress(table.from, table.bytes, coding.block_bytes, blocks, temporary.data(),
                           temporary.size(), table.to, table.stored_bytes, {}, table.statuses,
                           stream);
  });
}

}  // namespace headrace::cuda
