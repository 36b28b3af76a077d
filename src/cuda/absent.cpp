#include <headrace/error.hpp>

#include "cuda/device.hpp"

namespace headrace::cuda {
namespace {

constexpr const char* reason =
    "this build has no CUDA back end; install the CUDA toolkit and build again";

}  // namespace

void require_driver() { throw ResourceError(reason); }
std::int64_t kernel_bytes(const plan::Kernel& /*kernel*/) { return 0; }
std::optional<std::int64_t> decoder_bytes(const plan::Decoding& /*decoding*/) {
  return std::nullopt;
}
exec::Profiler attached_profiler() { return {}; }
std::function<double()> energy_meter(int /*ordinal*/) { throw ResourceError(reason); }

int gpu_count() { return 0; }
std::unique_ptr<exec::Device> make_device(const Settings& /*settings*/) {
  throw ResourceError(reason);
}

std::shared_ptr<Lent> lent(std::span<const std::byte> /*memory*/, DType /*dtype*/, Shape /*shape*/,
                           std::shared_ptr<const void> /*owner*/) {
  throw ResourceError(reason);
}
std::shared_ptr<void> allocate(int /*ordinal*/, std::int64_t /*bytes*/) {
  throw ResourceError(reason);
}

std::vector<Finding> inspect() { return {{"CUDA", false, reason}}; }

}  // namespace headrace::cuda
