#include <headrace/error.hpp>

#include "cuda/device.hpp"

namespace headrace::cuda {
namespace {

constexpr const char* reason =
    "this build has no CUDA back end; install the CUDA toolkit and build again";

}  // namespace

std::unique_ptr<exec::Device> make_device(const Settings& /*settings*/) {
  throw ResourceError(reason);
}

std::vector<Finding> inspect() { return {{"CUDA", false, reason}}; }

}  // namespace headrace::cuda
