#include "exec/backend.hpp"

#include "core/errors.hpp"

namespace headrace::exec {

void Backend::lacks(std::string_view what) const {
  if (device_count() == 0) require_gpu();
  fail<ResourceError>("{} cannot {}", name(), what);
}

std::shared_ptr<Lent> Backend::lent(std::span<const std::byte> /*memory*/, DType /*dtype*/,
                                    const Shape& /*shape*/,
                                    const std::shared_ptr<const void>& /*owner*/) const {
  lacks("borrow memory");
}

std::shared_ptr<void> Backend::allocate(int /*ordinal*/, std::int64_t /*bytes*/) const {
  lacks("lend memory");
}

std::function<double()> Backend::energy_meter(int /*ordinal*/) const { lacks("measure energy"); }

}  // namespace headrace::exec
