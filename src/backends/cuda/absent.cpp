#include <headrace/error.hpp>

#include "backends/cuda/backend.hpp"

namespace headrace::cuda {
namespace {

constexpr const char* reason =
    "this build has no CUDA back end; install the CUDA toolkit and build again";

class Absent final : public exec::Backend {
 public:
  std::string name() const override { return "cuda"; }
  void require_gpu() const override { throw ResourceError(reason); }
  plan::DeviceModel model(const exec::DeviceSettings& settings) const override {
    return {name() + ':' + std::to_string(settings.ordinal), true, plan::card_pace,
            settings.ordinal};
  }
  bool has_code(const TileKernel& kernel) const override { return kernel.cuda != nullptr; }
  bool has_code(const ElementKernel& kernel) const override { return kernel.cuda != nullptr; }
  std::unique_ptr<exec::Device> open(const exec::DeviceSettings& /*settings*/) const override {
    throw ResourceError(reason);
  }
  int device_count() const override { return 0; }
  std::vector<Finding> inspect() const override { return {{"CUDA", false, reason}}; }
};

}  // namespace

const exec::Backend& backend() {
  static const Absent absent;
  return absent;
}

}  // namespace headrace::cuda
