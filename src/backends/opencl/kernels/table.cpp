#include "backends/opencl/kernels/table.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <array>

#include "backends/gpu/fused.hpp"
#include "backends/opencl/kernels/libraries.hpp"
#include "backends/opencl/kernels/sort.hpp"

namespace headrace::opencl {
namespace {

bool has_type(const Properties& device, DType dtype) {
  return device.has_doubles || real_dtype(dtype) != DType::float64;
}

bool computes_in(const Properties& device, DType dtype) {
  return real_dtype(dtype) == DType::float64 ? device.has_doubles
                                             : !is_inexact(dtype) || device.has_exact_floats;
}

bool is_installed(std::string (*library)()) { return platform::finding({}, library).usable; }

bool suits(const Properties& device, const fn::StencilKernel& kernel) {
  const auto& stencil = kernel.stencil;
  // Its weights are a table in constant memory, with 12 bytes for a tap.
  return (stencil.kind == fn::Stencil::Kind::rank ||
          (device.has_doubles && computes_in(device, kernel.input))) &&
         16 * (std::ssize(stencil.taps) + stencil.up) <= device.constant_bytes;
}
bool suits(const Properties& device, const fn::PortableKernel& kernel) {
  return device.has_doubles && computes_in(device, kernel.outputs[0]);
}
bool suits(const Properties& device, const fn::ScanKernel& kernel) {
  return computes_in(device, kernel.dtype);
}
bool suits(const Properties& /*device*/, const fn::SortKernel& /*kernel*/) { return true; }
bool suits(const Properties& device, const fn::ProductKernel& kernel) {
  static const bool has_library = is_installed(clblast_path);
  return has_library && has_type(device, kernel.dtype);
}
bool suits(const Properties& device, const fn::FourierKernel& kernel) {
  return is_installed(vkfft_version) && has_type(device, kernel.input);
}

struct Implementation {
  bool (*is_for)(const graph::Kernel&);
  bool (*suits)(const Properties&, const graph::Kernel&);
  std::int64_t (*workspace)(const graph::Kernel&);
  std::unique_ptr<gpu::Executable> (*executable)(const graph::Kernel&, Programs&);
};

/// From the overloads of `suits`, `workspace_bytes` and `prepare` for its type.
template <class Kernel>
constexpr Implementation implementation{graph::is_a<Kernel>,
                                        [](const Properties& device, const graph::Kernel& any) {
                                          return suits(device, static_cast<const Kernel&>(any));
                                        },
                                        [](const graph::Kernel& any) {
                                          using opencl::workspace_bytes, gpu::workspace_bytes;
                                          return workspace_bytes(static_cast<const Kernel&>(any));
                                        },
                                        [](const graph::Kernel& any, Programs& programs) {
                                          return prepare(static_cast<const Kernel&>(any), programs);
                                        }};

constexpr std::array implementations{
    implementation<fn::FourierKernel>, implementation<fn::ProductKernel>,
    implementation<fn::ScanKernel>,    implementation<fn::SortKernel>,
    implementation<fn::StencilKernel>, implementation<fn::PortableKernel>};

const Implementation* implementation_of(const graph::Kernel& kernel) {
  return std::ranges::find_if(implementations,
                              [&](const auto& each) { return each.is_for(kernel); });
}

/// Whether `attempt` returns. The planner asks of the same source many times.
bool succeeds(const Properties& device, const codegen::Source& source,
              const std::function<void()>& attempt) {
  static std::mutex mutex;
  static std::map<std::tuple<int, bool, std::string>, bool> known;
  const std::scoped_lock lock(mutex);
  const std::tuple key(device.ordinal, device.has_doubles, source.identity());
  if (const auto answer = known.find(key); answer != known.end()) return answer->second;
  try {
    attempt();
    return known[key] = true;
  } catch (const codegen::Untranslatable&) {
    return known[key] = false;
  } catch (const CompilerRefusal&) {
    return known[key] = false;
  }
}

/// If not, the CPU's compiler either takes it, or says what is wrong in the user's own lines.
bool compiles(const Properties& device, const ops::UserSource& function,
              const std::filesystem::path& cache) {
  const std::vector<std::string> arguments(function.parameters.size(), "*x");
  const codegen::Source trial{
      .text = fmt::format("struct Arguments {{ i64 addresses[1]; }};\n"
                          "void run(const Arguments&, HR_LOCAL u64* memory) {{\n"
                          "  HR_LOCAL user::T* x = reinterpret_cast<HR_LOCAL user::T*>(memory);\n"
                          "  *reinterpret_cast<HR_LOCAL {}*>(memory) = user::call({});\n}}\n",
                          ops::type_name(function.result), fmt::join(arguments, ", ")),
      .entries = {{"trial", "run"}},
      .addresses = 1,
      .users = {{"user", &function}}};
  return succeeds(device, trial, [&] { program_of(trial, Context(device, cache)); });
}

}  // namespace

bool implements(const Properties& device, const graph::Kernel& kernel) {
  const auto* found = implementation_of(kernel);
  return found != implementations.end() && found->suits(device, kernel);
}

bool implements(const Properties& device, const plan::FusedKernel& kernel,
                const std::filesystem::path& cache) {
  using Code = plan::Instruction::Code;
  const auto computes = [&](std::size_t value) {
    return computes_in(device, kernel.tape[value].dtype);
  };
  for (const auto& step : kernel.tape) {
    if (step.compiled() != nullptr || !has_type(device, step.dtype)) return false;
    if (step.code != Code::apply && step.code != Code::cast) continue;
    if (!computes_in(device, step.dtype) || !std::ranges::all_of(step.arguments, computes))
      return false;
    if (step.code == Code::apply && step.function->user != nullptr &&
        !compiles(device, *step.function->user, cache))
      return false;
  }
  if (!std::ranges::all_of(kernel.folds, computes, &plan::Fold::value)) return false;
  if (device.has_doubles) return true;
  // Much that has no doubles for arguments uses them inside, as a sum does.
  const codegen::FusedSource source(kernel, variant_of(device));
  return succeeds(device, source, [&] { codegen::opencl_text(source, target_of(device)); });
}

std::int64_t workspace_of(const plan::Computation& computation) {
  if (const auto* fused = std::get_if<plan::FusedKernel>(&computation))
    return codegen::workspace_bytes(*fused);
  const auto& kernel = *std::get<graph::KernelPtr>(computation);
  return implementation_of(kernel)->workspace(kernel);
}

std::unique_ptr<gpu::Executable> executable_of(const plan::Computation& computation,
                                               Programs& programs) {
  if (const auto* fused = std::get_if<plan::FusedKernel>(&computation))
    return gpu::prepare(*fused, programs);
  const auto& kernel = *std::get<graph::KernelPtr>(computation);
  return implementation_of(kernel)->executable(kernel, programs);
}

}  // namespace headrace::opencl
