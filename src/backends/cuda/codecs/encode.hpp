// Encodes the chunks of a tile: see encode_kernel.inc.
#pragma once

#include "backends/cuda/runtime/module.hpp"

namespace headrace::cuda {

/// Without a GPU it may be a guess. Throws ResourceError if it needs nvCOMP, and that is not
/// installed.
std::int64_t workspace_bytes(const plan::Encoding& encoding, const Context* context);

class Encoder final : public exec::Encoder {
 public:
  Encoder(const plan::Encoding& encoding, Modules& modules);

  void encode(CUstream stream, const exec::TileChunks& batch) const;

 private:
  const Context& context_;
  plan::Encoding encoding_;
  CUfunction gather_;
  CUfunction measure_;
  CUfunction frame_;
  CUfunction compress_ = nullptr;
};

}  // namespace headrace::cuda
