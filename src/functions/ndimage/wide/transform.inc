// A long weighted filter along a line, by Fourier transforms of overlapping stretches. A patch is
// two of those, as the real and the imaginary parts of one transform. As on the CPU, each result
// that is not far above its rounding is added up tap by tap instead.
//
// The inputs are the array, the weights and what `respond` makes of those: a quarter of the roots
// of unity, the weights' spectrum, and their norm. Spectra stay in the order that `forward` leaves.

/// The sums of squares have this many parts, whatever the number of threads.
constexpr u32 PARTS = 256;

HR_INLINE void forward(HR_GLOBAL c128* line, HR_GLOBAL const c128* roots, u32 points) {
  for (u32 apart = points / 4, turn = 1; apart > 0; apart /= 4, turn *= 4) {
    sync_block();
    for (u32 i = thread_index(); i < points / 4; i += block_threads()) {
      const u32 within = i & (apart - 1);
      HR_GLOBAL c128* x = &line[4 * (i - within) + within];
      const c128 root = roots[within * turn];
      const c128 even_sum = x[0] + x[2 * apart];
      const c128 even_gap = x[0] - x[2 * apart];
      const c128 odd_sum = x[apart] + x[3 * apart];
      const c128 odd_gap = over_i(x[apart] - x[3 * apart]);
      x[0] = even_sum + odd_sum;
      x[apart] = (even_gap + odd_gap) * root;
      x[2 * apart] = (even_sum - odd_sum) * (root * root);
      x[3 * apart] = (even_gap - odd_gap) * (root * root * root);
    }
  }
  sync_block();
}

/// Multiplies by the response, and undoes the steps of `forward`, but for a factor of `points`.
HR_INLINE void backward(HR_GLOBAL c128* line, HR_GLOBAL const c128* roots, u32 points) {
  HR_GLOBAL const c128* response = &roots[points / 4];
  for (u32 apart = 1, turn = points / 4; apart < points; apart *= 4, turn /= 4) {
    for (u32 i = thread_index(); i < points / 4; i += block_threads()) {
      const u32 within = i & (apart - 1);
      HR_GLOBAL c128* x = &line[4 * (i - within) + within];
      const c128 root = conjugated(roots[within * turn]);
      const c128 a = apart == 1 ? x[0] * response[4 * i] : x[0];
      const c128 b = x[apart] * (apart == 1 ? response[4 * i + 1] : root);
      const c128 c = x[2 * apart] * (apart == 1 ? response[4 * i + 2] : root * root);
      const c128 d = x[3 * apart] * (apart == 1 ? response[4 * i + 3] : root * root * root);
      x[0] = (a + c) + (b + d);
      x[apart] = (a - c) + times_i(b - d);
      x[2 * apart] = (a + c) - (b + d);
      x[3 * apart] = (a - c) - times_i(b - d);
    }
    sync_block();
  }
}

/// It is 0 only for zeros, and infinite if underflow would hide how large the values are.
HR_INLINE f64 norm_of(HR_GLOBAL const f64* x, u32 count, HR_LOCAL u64* memory) {
  HR_LOCAL f64* parts = reinterpret_cast<HR_LOCAL f64*>(memory);
  for (u32 part = thread_index(); part < PARTS; part += block_threads()) {
    f64 sum = 0;
    for (u32 i = part; i < count; i += PARTS) sum += x[i] == 0 ? 0.0 : x[i] * x[i] + 1e-300;
    parts[part] = sum;
  }
  sync_block();
  f64 squares = 0;
  for (u32 part = 0; part < PARTS; ++part) squares += parts[part];
  return squares > 0 && squares < 1e-280 ? f64(infinity()) : sqrt(squares);
}

HR_INLINE void respond(const Arguments& args, HR_LOCAL u64* memory) {
  const u32 points = u32(args.given.points);
  HR_GLOBAL const f64* weights = element_at<f64>(args.addresses[0], 0);
  HR_GLOBAL c128* roots = element_at<c128>(args.addresses[OUTPUT], 0);
  HR_GLOBAL c128* response = &roots[points / 4];
  for (u32 i = thread_index(); i < points; i += block_threads()) {
    const f64 angle = -6.283185307179586 * f64(i) / f64(points);
    if (i < points / 4) roots[i] = c128{cos(angle), sin(angle)};
    response[i] = c128{i < args.given.window ? weights[i] : 0.0, 0.0};
  }
  forward(response, roots, points);
  for (u32 i = thread_index(); i < points; i += block_threads())
    response[i] = scaled(conjugated(response[i]), 1 / f64(points));
  const f64 norm = norm_of(weights, u32(args.given.window), memory);
  if (thread_index() == 0) response[points] = c128{norm, 0.0};
}

/// A place that has no tap takes no part, even if a NaN lies there.
HR_INLINE f64 direct_sum(const Arguments& args, HR_GLOBAL const f64* x) {
  HR_GLOBAL const f64* weights = element_at<f64>(args.addresses[1], 0);
  f64 sum = 0;
  for (u32 i = 0; i < args.given.window; ++i) {
    const f64 term = x[i] * weights[i];
    sum += args.given.has_holes != 0 && weights[i] == 0 ? 0.0 : term;
  }
  return sum;
}

template <class T>
HR_INLINE void transform(const Arguments& args, HR_LOCAL u64* memory) {
  const u32 points = u32(args.given.points);
  const u32 halo = u32(args.given.window) - 1;
  HR_GLOBAL const c128* roots = element_at<c128>(args.addresses[2], 0);
  HR_GLOBAL f64* padded = work_after<f64>(args, 0);
  HR_GLOBAL f64* results = work_after<f64>(args, 8);
  HR_GLOBAL u32* doubtful = work_after<u32>(args, 16);  // How many, and then which.
  HR_GLOBAL c128* line = work_after<c128>(args, 20);
  for (i64 job = block_index(); job < args.tile.jobs; job += block_count()) {
    const Patch patch = patch_at(args, job);
    if (thread_index() == 0) doubtful[0] = 0;
    load_patch<T, f64>(args, patch, padded);
    const u32 first_length = (patch.length + 1) / 2;
    for (u32 i = thread_index(); i < points; i += block_threads()) {
      line[i] = c128{i < first_length + halo ? padded[i] : 0.0,
                     first_length + i < patch.padded.count ? padded[first_length + i] : 0.0};
    }
    const f64 usual = norm_of(padded, patch.padded.count, memory) / sqrt(f64(points));
    const f64 weights_norm = roots[points / 4 + points].re;
    forward(line, roots, points);
    backward(line, roots, points);
    for (u32 i = thread_index(); i < patch.length; i += block_threads()) {
      const f64 sum = i < first_length ? line[i].re : line[i - first_length].im;
      const bool is_zero = usual == 0 && weights_norm < infinity();
      results[i] = is_zero ? 0.0 : sum;
      if (is_zero ||
          (fabs(sum) > usual * weights_norm * args.given.trusted && fabs(sum) < infinity()))
        continue;
      doubtful[1 + count_atomically(doubtful)] = i;
    }
    sync_block();
    for (u32 i = thread_index(); i < read_atomically(doubtful); i += block_threads())
      results[doubtful[1 + i]] = direct_sum(args, &padded[doubtful[1 + i]]);
    store_patch<T, f64>(args, patch, results);
  }
}
