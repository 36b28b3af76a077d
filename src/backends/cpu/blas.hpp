// OpenBLAS, through the Fortran interface that all its builds have. It is loaded on first use.
#pragma once

#include <functional>
#include <string>

#include "core/types/dtype.hpp"

namespace headrace::cpu {

/// Throws ResourceError if there is none.
std::string blas_version();

/// Runs `calls` with OpenBLAS set to this many threads. That setting is the whole process's, so
/// calls on several threads wait for all others, and the program's own setting is put back.
void with_blas_threads(int threads, const std::function<void()>& calls);

class Routine {
 public:
  /// By its name without the letter for the dtype.
  Routine(std::string_view name, DType dtype);

  /// Takes pointers, and letters and counts by value.
  template <class... Args>
  void operator()(Args... args) const {
    call(held(args)...);
  }

  /// Throws ResourceError if LAPACK cannot count so far.
  static int held(std::int64_t count);

 private:
  static char held(char letter) { return letter; }
  static const void* held(const void* address) { return address; }
  static const void* address_of(const int& count) { return &count; }
  static const void* address_of(const char& letter) { return &letter; }
  static const void* address_of(const void* address) { return address; }

  /// Fortran also expects the length of each string, of which no routine here has more than four.
  template <class... Args>
  void call(Args... args) const {
    using Length = std::size_t;
    reinterpret_cast<void (*)(decltype(address_of(args))..., Length, Length, Length, Length)>(
        function_)(address_of(args)..., 1, 1, 1, 1);
  }

  void* function_;
};

}  // namespace headrace::cpu
