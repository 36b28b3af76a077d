#include "backends/cpu/kernels/table.hpp"

#include <array>
#include <typeinfo>

#include "backends/cpu/kernels/custom.hpp"
#include "backends/cpu/kernels/factor.hpp"
#include "backends/cpu/kernels/fourier.hpp"
#include "backends/cpu/kernels/fused.hpp"
#include "backends/cpu/kernels/product.hpp"
#include "backends/cpu/kernels/scan.hpp"
#include "backends/cpu/kernels/sort.hpp"
#include "backends/cpu/kernels/stencil.hpp"
#include "backends/cpu/kernels/triangular.hpp"

namespace headrace::cpu {
namespace {

struct Implementation {
  const std::type_info* type;
  std::unique_ptr<Executable> (*executable)(const graph::Kernel&, const Target&);
};

/// From the overload of `prepare` for its type.
template <class Kernel>
constexpr Implementation implementation{&typeid(Kernel),
                                        [](const graph::Kernel& any, const Target& target) {
                                          return prepare(static_cast<const Kernel&>(any), target);
                                        }};

constexpr std::array implementations{
    implementation<fn::CustomKernel>,  implementation<fn::FactorKernel>,
    implementation<fn::FourierKernel>, implementation<fn::ProductKernel>,
    implementation<fn::ScanKernel>,    implementation<fn::SortKernel>,
    implementation<fn::StencilKernel>, implementation<fn::TriangularKernel>,
};

class Portable final : public Executable {
 public:
  explicit Portable(graph::KernelPtr kernel) : kernel_(std::move(kernel)) {}

  std::int64_t workspace_bytes() const override { return kernel_->workspace_bytes(); }
  std::string describe(const Shape& /*tile*/) const override { return "plain loops"; }
  void run(const graph::Launch& launch) const override { kernel_->run(launch); }

 private:
  graph::KernelPtr kernel_;
};

}  // namespace

std::unique_ptr<Executable> executable_of(const plan::Computation& computation,
                                          const Target& target) {
  if (const auto* fused = std::get_if<plan::FusedKernel>(&computation))
    return prepare(*fused, target);
  const auto& kernel = *std::get<graph::KernelPtr>(computation);
  for (const auto& each : implementations) {
    if (*each.type == typeid(kernel)) return each.executable(kernel, target);
  }
  return std::make_unique<Portable>(kernel.shared_from_this());
}

}  // namespace headrace::cpu
