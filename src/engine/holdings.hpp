// Arrays that stay in an engine's memory from one run to the next, and count in its budgets.
#pragma once

#include <atomic>

#include "core/types/source.hpp"
#include "exec/device.hpp"

namespace headrace {

/// One run writes it, and later ones read it.
class HeldArray : public Source, public Sink {};

class Holdings {
 public:
  plan::Budget bytes() const { return {counts_->host, counts_->device}; }

  std::shared_ptr<HeldArray> on_host(DType dtype, const Shape& shape);
  /// `ordinal` is that of the device's model.
  std::shared_ptr<HeldArray> on(std::shared_ptr<exec::Device> device, int ordinal, DType dtype,
                                const Shape& shape);

 private:
  struct Counts {
    std::atomic<std::int64_t> host;
    std::atomic<std::int64_t> device;
  };
  /// Takes its bytes off again when the last copy goes.
  std::shared_ptr<void> counted(std::atomic<std::int64_t>& count, std::int64_t bytes);

  std::shared_ptr<Counts> counts_ = std::make_shared<Counts>();
};

}  // namespace headrace
