#include <headrace/error.hpp>

#include "backends/opencl/backend.hpp"

namespace headrace::opencl {
namespace {

constexpr const char* reason =
    "this build has no OpenCL back end; install the headers of OpenCL and CLBlast, and build again";

class Absent final : public exec::Backend {
 public:
  std::string name() const override { return "opencl"; }
  void require_gpu() const override { throw ResourceError(reason); }
  plan::DeviceModel model(const exec::DeviceSettings& /*settings*/) const override {
    throw ResourceError(reason);
  }
  std::unique_ptr<exec::Device> open(const exec::DeviceSettings& /*settings*/) const override {
    throw ResourceError(reason);
  }
  int device_count() const override { return 0; }
  std::vector<Finding> inspect() const override { return {{"OpenCL", false, reason}}; }
};

}  // namespace

const exec::Backend& backend() {
  static const Absent absent;
  return absent;
}

}  // namespace headrace::opencl
