#include "backends/cpu/blas.hpp"

#include <dlfcn.h>
#include <sched.h>

#include <climits>
#include <cstdlib>

#include <mutex>
#include <semaphore>
#include <shared_mutex>
#include <thread>

#include "backends/cpu/target.hpp"
#include "core/errors.hpp"
#include "core/geometry/shape.hpp"
#include "headrace/text.hpp"
#include "platform/host.hpp"
#include "platform/library.hpp"

namespace headrace::cpu {
namespace {

/// OpenBLAS maps this much for each thread that is in it. If it cannot, it tries for ever.
constexpr std::int64_t blas_buffer_bytes = 129 * MiB;
/// For one of those, and for the budget and the threads that were planned before it.
constexpr std::int64_t least_address_bytes = 230 * MiB;

/// OpenBLAS takes a processor that is newer than itself for one of 2004, and is then several times
/// slower. It can be told better only through the environment. Nothing else may be using it.
void choose_kernels(const platform::Library& library) {
  const std::string_view chosen =
      reinterpret_cast<const char* (*)()>(library.symbol("openblas_get_corename"))();
  const std::string_view config =
      reinterpret_cast<const char* (*)()>(library.symbol("openblas_get_config"))();
  const std::string_view best = supported_targets().front()->name;
  constexpr auto setting = "OPENBLAS_CORETYPE";
  if (chosen != "Prescott" || best == "baseline" ||
      config.find("DYNAMIC_ARCH") == std::string_view::npos || std::getenv(setting) != nullptr)
    return;
  ::setenv(setting, best == "avx512" ? "SkylakeX" : "Haswell", 1);
  for (const auto* step : {"gotoblas_dynamic_quit", "gotoblas_dynamic_init"})
    reinterpret_cast<void (*)()>(library.symbol(step))();
  ::unsetenv(setting);
}

/// Seeing one core, OpenBLAS starts no threads, each of which would map a buffer and then spin.
platform::Library load_openblas() {
  struct OnOneCore {
    OnOneCore() {
      cpu_set_t one{};
      CPU_SET(std::max(0, ::sched_getcpu()), &one);
      is_bound = ::sched_getaffinity(0, sizeof all, &all) == 0 &&
                 ::sched_setaffinity(0, sizeof one, &one) == 0;
    }
    OnOneCore(const OnOneCore&) = delete;
    OnOneCore& operator=(const OnOneCore&) = delete;
    ~OnOneCore() {
      if (is_bound) ::sched_setaffinity(0, sizeof all, &all);
    }
    cpu_set_t all{};
    bool is_bound = false;
  } const meanwhile;
  constexpr auto name = "libopenblas.so.0";
  const bool is_ours_alone = ::dlopen(name, RTLD_LAZY | RTLD_NOLOAD) == nullptr;
  platform::Library library{
      {name},
      "linear algebra on the CPU needs OpenBLAS: install Debian's libopenblas0-pthread or "
      "conda-forge's libopenblas"};
  if (is_ours_alone) choose_kernels(library);
  return library;
}

struct OpenBlas {
  platform::Library library = load_openblas();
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

  /// Where addresses are limited, it has all the buffers that it may use mapped now, and says how
  /// many those are. OpenBLAS keeps them.
  int reserve_buffers() const {
    const auto room = platform::free_address_bytes();
    if (!room) return 2 * most_callers();
    if (*room < least_address_bytes) {
      fail<ResourceError>(
          "linear algebra needs {} of address space, and `ulimit -v` or `-d` leaves {}",
          format_bytes(least_address_bytes), format_bytes(*room));
    }
    const auto cores = std::min<int>(most_callers(), std::thread::hardware_concurrency());
    std::vector<void*> held(std::clamp<std::int64_t>(*room / 3 / blas_buffer_bytes, 1, 2 * cores));
    for (auto& each : held)
      each = reinterpret_cast<void* (*)(int)>(library.symbol("blas_memory_alloc"))(0);
    for (auto* each : held)
      reinterpret_cast<void (*)(void*)>(library.symbol("blas_memory_free"))(each);
    return static_cast<int>(held.size());
  }

  /// Half are for callers, and the rest for its own threads, which never give them back.
  int buffers = reserve_buffers();
  std::counting_semaphore<> places{(buffers + 1) / 2};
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
    blas_.set_threads(std::min(threads, 1 + blas_.buffers / 2));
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
