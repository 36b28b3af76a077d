#pragma once

#include <map>
#include <memory>
#include <mutex>

#include "backends/cuda/device.hpp"
#include "backends/cuda/runtime/driver.hpp"

namespace headrace::cuda {

class Vendor;

/// A kernel that runs on a stream.
class Executable : public exec::Executable {
 public:
  virtual void launch(CUstream stream, const graph::Launch& launch) const = 0;
};

/// Compiles and loads each source once, and keeps it as long as the device. Several threads may ask
/// at once.
class Modules {
 public:
  Modules(const Context& context, Settings settings);
  Modules(const Modules&) = delete;
  Modules& operator=(const Modules&) = delete;
  ~Modules();

  const Context& context() const { return context_; }
  const Settings& settings() const { return settings_; }
  Vendor& vendor() const { return *vendor_; }
  CUfunction function(const std::string& source, const std::string& name);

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
