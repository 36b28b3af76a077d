#pragma once

#include <map>
#include <memory>
#include <mutex>

#include "backends/cuda/device.hpp"
#include "backends/cuda/runtime/driver.hpp"
#include "backends/gpu/compiler.hpp"

namespace headrace::cuda {

class Vendor;

using gpu::Executable;

/// Of one of this back end's streams.
CUstream handle_of(exec::Stream& stream);

/// Compiles and loads each source once, and keeps it as long as the device.
class Modules final : public gpu::Compiler {
 public:
  Modules(const Context& context, Settings settings);
  Modules(const Modules&) = delete;
  Modules& operator=(const Modules&) = delete;
  ~Modules() override;

  const Context& context() const { return context_; }
  const Settings& settings() const { return settings_; }
  Vendor& vendor() const { return *vendor_; }
  CUfunction function(const codegen::Source& source, const std::string& name);

  codegen::Variant variant() const override { return {context_.gpu().shared_bytes}; }
  int block_threads() const override { return settings_.block_threads; }
  std::unique_ptr<gpu::Entry> entry(const codegen::Source& source,
                                    const std::string& name) override;
  std::unique_ptr<gpu::Alarm> make_alarm() override;

 private:
  struct Module {
    std::mutex loading;
    CUmodule handle = nullptr;
  };

  const Context& context_;
  Settings settings_;
  std::mutex listing_;
  std::map<std::string, Module> loaded_;
  std::unique_ptr<Vendor> vendor_;
};

}  // namespace headrace::cuda
