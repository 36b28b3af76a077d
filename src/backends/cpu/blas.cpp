#include "backends/cpu/blas.hpp"

#include <climits>

#include <mutex>
#include <semaphore>
#include <shared_mutex>

#include "core/errors.hpp"
#include "platform/library.hpp"

namespace headrace::cpu {
namespace {

struct OpenBlas {
  platform::Library library{{"libopenblas.so.0"},
                            "linear algebra on the CPU needs OpenBLAS: install Debian's "
                            "libopenblas0-pthread or conda-forge's libopenblas"};
  int (*get_threads)() = reinterpret_cast<int (*)()>(library.symbol("openblas_get_num_threads"));
  void (*set_threads)(int) =
      reinterpret_cast<void (*)(int)>(library.symbol("openblas_set_num_threads"));

  std::string config = reinterpret_cast<const char* (*)()>(library.symbol("openblas_get_config"))();

  /// It has buffers for only so many callers. A build without threads names none, and takes one.
  int most_callers() const {
    constexpr std::string_view key = "MAX_THREADS=";
    const auto at = config.find(key);
    return at == std::string::npos ? 1 : std::stoi(config.substr(at + key.size()));
  }

  std::counting_semaphore<> places{most_callers()};
  std::shared_mutex turn;
  std::mutex counting;
  int users = 0;
  int own_threads = 1;  ///< The setting from before the first of them.
};

OpenBlas& openblas() {
  static OpenBlas loaded;
  return loaded;
}

class ThreadSetting {
 public:
  explicit ThreadSetting(int threads) {
    blas_.places.acquire();
    const std::scoped_lock lock(blas_.counting);
    if (blas_.users++ > 0) return;
    blas_.own_threads = blas_.get_threads();
    blas_.set_threads(threads);
  }
  ThreadSetting(const ThreadSetting&) = delete;
  ThreadSetting& operator=(const ThreadSetting&) = delete;
  ~ThreadSetting() {
    const std::scoped_lock lock(blas_.counting);
    if (--blas_.users == 0) blas_.set_threads(blas_.own_threads);
    blas_.places.release();
  }

 private:
  OpenBlas& blas_ = openblas();
};

char letter_of(DType dtype) {
  const bool single = real_dtype(dtype) == DType::float32;
  return is_complex(dtype) ? (single ? 'c' : 'z') : (single ? 's' : 'd');
}

}  // namespace

std::string blas_version() { return openblas().config; }

void with_blas_threads(int threads, const std::function<void()>& calls) {
  std::shared_lock beside_others(openblas().turn, std::defer_lock);
  std::unique_lock alone(openblas().turn, std::defer_lock);
  threads == 1 ? beside_others.lock() : alone.lock();
  const ThreadSetting setting(threads);
  calls();
}

Routine::Routine(std::string_view name, DType dtype)
    : function_(openblas().library.symbol(fmt::format("{}{}_", letter_of(dtype), name).c_str())) {}

int Routine::held(std::int64_t count) {
  if (count > INT_MAX)
    fail<ResourceError>("this matrix is too large for OpenBLAS, which cannot count to {}", count);
  return static_cast<int>(count);
}

}  // namespace headrace::cpu
