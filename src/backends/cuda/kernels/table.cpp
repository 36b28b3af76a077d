#include "backends/cuda/kernels/table.hpp"

#include <algorithm>
#include <array>

#include "backends/cuda/kernels/algebra.hpp"
#include "backends/cuda/kernels/windowed.hpp"
#include "backends/gpu/fused.hpp"

namespace headrace::cuda {
namespace {

struct Implementation {
  bool (*is_for)(const graph::Kernel&);
  std::int64_t (*workspace)(const graph::Kernel&, const Modules*);
  std::unique_ptr<Executable> (*executable)(const graph::Kernel&, Modules&);
};

/// From the overloads of `workspace_bytes` and `prepare` for its type.
template <class Kernel>
constexpr Implementation implementation{
    graph::is_a<Kernel>,
    [](const graph::Kernel& any, [[maybe_unused]] const Modules* modules) {
      const auto& kernel = static_cast<const Kernel&>(any);
      if constexpr (requires { workspace_bytes(kernel, modules->vendor()); }) {
        if (modules != nullptr) return workspace_bytes(kernel, modules->vendor());
      }
      return workspace_bytes(kernel);
    },
    [](const graph::Kernel& any, Modules& modules) {
      return prepare(static_cast<const Kernel&>(any), modules);
    }};

constexpr std::array implementations{
    implementation<fn::CustomKernel>,   implementation<fn::FactorKernel>,
    implementation<fn::FourierKernel>,  implementation<fn::ProductKernel>,
    implementation<fn::ScanKernel>,     implementation<fn::SortKernel>,
    implementation<fn::StencilKernel>,  implementation<fn::TriangularKernel>,
    implementation<fn::PortableKernel>,
};

const Implementation* implementation_of(const graph::Kernel& kernel) {
  return std::ranges::find_if(implementations,
                              [&](const auto& each) { return each.is_for(kernel); });
}

}  // namespace

bool implements(const graph::Kernel& kernel) {
  return implementation_of(kernel) != implementations.end();
}

std::int64_t workspace_of(const plan::Computation& computation, const Modules* modules) {
  if (const auto* fused = std::get_if<plan::FusedKernel>(&computation))
    return codegen::workspace_bytes(*fused);
  const auto& kernel = *std::get<graph::KernelPtr>(computation);
  return implementation_of(kernel)->workspace(kernel, modules);
}

std::unique_ptr<Executable> executable_of(const plan::Computation& computation, Modules& modules) {
  if (const auto* fused = std::get_if<plan::FusedKernel>(&computation)) {
    return std::ranges::any_of(fused->tape, &plan::Instruction::compiled)
               ? around_calls(*fused, modules)
               : gpu::prepare(*fused, modules);
  }
  const auto& kernel = *std::get<graph::KernelPtr>(computation);
  return implementation_of(kernel)->executable(kernel, modules);
}

}  // namespace headrace::cuda
