#include "backends/cpu/kernels/custom.hpp"

#include "backends/user_tiles.hpp"
#include "core/errors.hpp"

namespace headrace::cpu {
namespace {

class Caller final : public Executable {
 public:
  explicit Caller(fn::CustomKernel kernel) : kernel_(std::move(kernel)) {}

  std::int64_t workspace_bytes() const override { return kernel_.room_bytes; }
  std::string describe(const Shape& /*tile*/) const override { return "your code on each tile"; }

  void link(const std::filesystem::path& /*cache*/) override {
    if (!kernel_.code->kernel.cpu)
      fail<ProgramError>("{} has no code for the CPU", printable(kernel_.code->options.name));
  }

  void run(const graph::Launch& launch) const override {
    backends::for_each_tile(kernel_, launch, copy_strided, std::cref(kernel_.code->kernel.cpu));
  }

 private:
  fn::CustomKernel kernel_;
};

}  // namespace

std::unique_ptr<Executable> prepare(const fn::CustomKernel& kernel, const Target& /*target*/) {
  return std::make_unique<Caller>(kernel);
}

}  // namespace headrace::cpu
