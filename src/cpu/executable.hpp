#pragma once

#include "exec/device.hpp"

namespace headrace::cpu {

/// A kernel that runs in the calling thread.
class Executable : public exec::Executable {
 public:
  virtual std::int64_t workspace_bytes() const = 0;
  virtual void run(const exec::Launch& launch) const = 0;
};

}  // namespace headrace::cpu
