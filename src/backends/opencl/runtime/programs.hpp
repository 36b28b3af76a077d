#pragma once

#include <mutex>

#include "backends/gpu/compiler.hpp"
#include "backends/opencl/runtime/memory.hpp"
#include "codegen/opencl/dialect.hpp"

namespace headrace::opencl {

codegen::OpenclTarget target_of(const Properties& device);
codegen::Variant variant_of(const Properties& device);
/// Throws Untranslatable, or ResourceError.
Owned<cl_program> program_of(const codegen::Source& source, const Context& context);

/// Builds each source once, and keeps it as long as the device.
class Programs final : public gpu::Compiler {
 public:
  Programs(const Context& context, Memory& memory, int block_threads)
      : context_(context), memory_(memory), block_threads_(block_threads) {}

  const Context& context() const { return context_; }
  const Memory& memory() const { return memory_; }

  codegen::Variant variant() const override { return variant_of(context_.properties); }
  int block_threads() const override { return block_threads_; }
  std::unique_ptr<gpu::Entry> entry(const codegen::Source& source,
                                    const std::string& name) override;
  std::unique_ptr<gpu::Alarm> make_alarm() override;

 private:
  struct Program {
    std::mutex building;
    Owned<cl_program> handle;
  };

  const Context& context_;
  Memory& memory_;
  int block_threads_;
  std::mutex listing_;
  std::map<std::string, Program> built_;
};

}  // namespace headrace::opencl
