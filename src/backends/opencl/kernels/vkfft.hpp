// VkFFT is one large header, which only vkfft.cpp sees.
#pragma once

#include "backends/opencl/runtime/context.hpp"

namespace headrace::opencl {

/// An unscaled transform, in place, of complex lines that lie side by side.
class FftPlan {
 public:
  struct Lines {
    std::int64_t length = 0;
    std::int64_t count = 0;
    bool is_single = true;
    bool is_forward = true;
  };

  /// Throws ResourceError.
  FftPlan(const Context& context, const Lines& lines, std::int64_t spare_bytes);
  FftPlan(const FftPlan&) = delete;
  FftPlan& operator=(const FftPlan&) = delete;
  ~FftPlan();

  /// One thread at a time may call it.
  void run(cl_command_queue queue, cl_mem lines, cl_mem spare) const;

 private:
  struct Application;
  std::unique_ptr<Application> application_;
};

}  // namespace headrace::opencl
