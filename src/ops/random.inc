// The counter-based generator, and the distributions that need a loop. See numbers.inc for how it
// is compiled. Users rely on a seed for their values, so no change here may alter one.

struct RandomBlock {
  u64 first;
  u64 second;
};

/// Philox4x32-10 (Salmon, Moraes, Dror and Shaw, 2011). Each argument is two of its words.
HR_INLINE RandomBlock philox(u64 index, u64 stream, u64 key) {
  u32 x0 = u32(index);
  u32 x1 = u32(index >> 32);
  u32 x2 = u32(stream);
  u32 x3 = u32(stream >> 32);
  HR_UNROLLED
  for (u32 round = 0; round < 10; ++round) {
    const u64 p = u64(x0) * 0xD2511F53U;
    const u64 q = u64(x2) * 0xCD9E8D57U;
    x0 = u32(q >> 32) ^ x1 ^ (u32(key) + round * 0x9E3779B9U);
    x1 = u32(q);
    x2 = u32(p >> 32) ^ x3 ^ (u32(key >> 32) + round * 0xBB67AE85U);
    x3 = u32(p);
  }
  return {u64(x1) << 32 | x0, u64(x3) << 32 | x2};
}

/// In [0, 1).
HR_INLINE f64 fraction_of(u64 bits) { return f64(i64(bits >> 11)) * 0x1p-53; }

HR_INLINE u64 high_product(u64 a, u64 b) {
  const u64 middle = (a >> 32) * u32(b) + (u64(u32(a)) * u32(b) >> 32);
  return (a >> 32) * (b >> 32) + (middle >> 32) + ((u32(a) * (b >> 32) + u32(middle)) >> 32);
}

/// In [0, count), with no bias (Lemire, 2019). Bits that must be rejected are the key of more.
HR_INLINE u64 random_below(u64 bits, u64 count) {
  const u64 key = bits;
  for (u64 attempt = 0; bits * count < count && bits * count < -count % count; ++attempt)
    bits = philox(attempt, 0, key).first;
  return high_product(bits, count);
}

/// The logarithm of the probability of k, in a form that does not cancel for a large mean.
HR_INLINE f64 log_poisson(f64 k, f64 mean) {
  if (k < 16) {
    f64 power = 1;
    for (int i = 1; i <= k; ++i) power *= mean / i;
    return log(power) - mean;
  }
  const f64 stirling = (1.0 / 12 - (1.0 / 360 - 1 / (1260 * k * k)) / (k * k)) / k;
  return k - mean - k * log1p((k - mean) / mean) - log(6.283185307179586477 * k) / 2 - stirling;
}

constexpr f64 largest_poisson_mean = 1e15;

/// From one number in [0, 1), or -1 for a mean that is out of range. A small mean inverts the
/// distribution. A large one takes the number as a key, for transformed rejection (Hoermann, 1993).
HR_INLINE f64 random_poisson(f64 fraction, f64 mean) {
  if (!(mean >= 0 && mean <= largest_poisson_mean)) return -1;
  if (mean < 10) {
    f64 k = 0;
    f64 term = exp(-mean);
    f64 total = term;
    while (total <= fraction && term > 0x1p-60) total += term *= mean / ++k;
    return k;
  }
  const f64 b = 0.931 + 2.53 * sqrt(mean);
  const f64 a = -0.059 + 0.02483 * b;
  for (u64 attempt = 0;; ++attempt) {
    const auto block = philox(attempt, 0, bits_as<u64>(fraction));
    const f64 u = fraction_of(block.first) - 0.5;
    const f64 v = fraction_of(block.second);
    const f64 edge = 0.5 - fabs(u);
    const f64 k = floor((2 * a / edge + b) * u + mean + 0.43);
    if (edge >= 0.07 && v <= 0.9277 - 3.6224 / (b - 2)) return k;
    if (k < 0 || (edge < 0.013 && v > edge)) continue;
    const f64 hat = (1.1239 + 1.1328 / (b - 3.4)) / (a / (edge * edge) + b);
    if (log(v * hat) <= log_poisson(k, mean)) return k;
  }
}
