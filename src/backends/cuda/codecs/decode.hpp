// Decodes packets: see decode_kernel.inc.
#pragma once

#include "backends/cuda/runtime/module.hpp"

namespace headrace::cuda {

/// It needs no GPU. Throws ResourceError if it needs nvCOMP, and that is not installed.
std::int64_t workspace_bytes(const plan::Decoding& decoding);

class Decoder final : public exec::Decoder {
 public:
  Decoder(const plan::Decoding& decoding, Modules& modules);

  void decode(CUstream stream, const exec::Batch& batch) const;

 private:
  const Context& context_;
  plan::Decoding decoding_;
  CUfunction unpack_;
  CUfunction place_;
  CUfunction inflate_ = nullptr;
};

}  // namespace headrace::cuda
