// FFTW is under the GPL, so no build needs or links it: the few declarations that are used stand
// here, and it is loaded when a program first transforms something.
#pragma once

#include <fmt/format.h>

#include <memory>
#include <mutex>

#include "core/errors.hpp"
#include "platform/library.hpp"

namespace headrace::cpu {

/// Plans that are measured would give other bits from one run to the next.
constexpr unsigned fftw_estimate = 1U << 6U;

class Fftw {
 public:
  static Fftw& of(bool single) {
    if (single) {
      static Fftw for_floats("f");
      return for_floats;
    }
    static Fftw for_doubles("");
    return for_doubles;
  }

  /// For doubles.
  static bool is_installed() {
    try {
      of(false);
      return true;
    } catch (const ResourceError&) {
      return false;
    }
  }

  template <class Function>
  Function* find(std::string_view name) const {
    return reinterpret_cast<Function*>(
        library_.symbol(fmt::format("fftw{}_{}", suffix_, name).c_str()));
  }

  using Plan = std::shared_ptr<void>;
  Plan owned(void* plan) {
    return {plan, [this, destroy = find<void(void*)>("destroy_plan")](void* spent) {
              const std::scoped_lock lock(planning);
              if (spent != nullptr) destroy(spent);
            }};
  }

  std::mutex planning;  ///< Only executing a plan may be done on several threads.

 private:
  explicit Fftw(const char* suffix)
      : suffix_(suffix),
        library_({fmt::format("libfftw3{}.so.3", suffix)},
                 "transforms on the CPU need FFTW: install Debian's libfftw3-double3 and "
                 "libfftw3-single3, or conda-forge's fftw") {}

  std::string suffix_;
  platform::Library library_;
};

}  // namespace headrace::cpu
