#include "backends/cpu/target.hpp"

namespace headrace::cpu {

extern const Target baseline;
#ifdef __x86_64__
extern const Target avx2;
extern const Target avx512;
#endif

std::vector<const Target*> supported_targets() {
  std::vector<const Target*> targets;
#ifdef __x86_64__
  if (__builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512bw") &&
      __builtin_cpu_supports("avx512dq") && __builtin_cpu_supports("avx512vl")) {
    targets.push_back(&avx512);
  }
  if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma")) targets.push_back(&avx2);
#endif
  targets.push_back(&baseline);
  return targets;
}

}  // namespace headrace::cpu
