#pragma once

#include <filesystem>

#include "exec/device.hpp"

namespace headrace::cpu {

/// A kernel that runs in the calling thread.
class Executable : public exec::Executable {
 public:
  virtual std::int64_t workspace_bytes() const = 0;
  /// What is left to do before it can run, and that planning can do without.
  virtual void link(const std::filesystem::path& /*cache*/) {}
  virtual void run(const graph::Launch& launch) const = 0;
};

}  // namespace headrace::cpu
