#pragma once

#include "exec/pools.hpp"

namespace headrace::exec {

/// What a pass or a stage runs on its device.
struct Prepared {
  std::unique_ptr<Executable> kernel;
  // One for each operand, or null.
  std::vector<std::unique_ptr<Decoder>> decoders{};
  std::vector<std::unique_ptr<Encoder>> encoders{};
};

/// For each of the parts of each pass. A GPU takes tenths of a second to compile a kernel or to
/// load a library, so it prepares several at once. `check_stop` is called before each, and may
/// throw.
std::vector<std::vector<Prepared>> prepare(const plan::Plan& plan, Pools& pools,
                                           const std::function<void()>& check_stop);

}  // namespace headrace::exec
