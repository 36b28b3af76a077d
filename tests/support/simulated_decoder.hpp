// Reads packets as their layout describes them, with the GPU's inflate and the host's other codecs.
#pragma once

#include "exec/device.hpp"

namespace headrace::test {

class SimulatedDecoder final : public exec::Decoder {
 public:
  explicit SimulatedDecoder(const plan::Decoding& decoding) : decoding_(decoding) {}

  void decode(const exec::Batch& batch) const;

 private:
  plan::Decoding decoding_;
};

}  // namespace headrace::test
