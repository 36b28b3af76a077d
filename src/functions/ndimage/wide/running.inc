// Means and extremes along a line, which is cut into parts of about the window's square root. The
// windows that start in one part share a core, made mostly of the totals of other parts. Each adds
// to that a total from either end. Nothing is ever taken out of a sum, so a NaN or a huge value
// spoils only the windows that hold it.

template <class Work>
HR_INLINE Work joined(const Arguments& args, Work a, Work b) {
  static_assert(is_int<Work> || is_float<Work>);
  if constexpr (is_float<Work>) {
    return a + b;
  } else {
    return args.given.rank == 0 ? lesser(a, b) : greater(a, b);
  }
}

/// Of `total`, and so many elements a step apart.
template <class Work>
HR_INLINE Work total_with(const Arguments& args, Work total, HR_GLOBAL const Work* from,
                          u32 count) {
  for (u32 i = 0; i < count; ++i) total = joined<Work>(args, total, from[i * args.given.step]);
  return total;
}

/// `x` and `to` start with the part, of whose results `count` are wanted. `totals` are those of the
/// parts from this one on.
template <class Work>
HR_INLINE void run_part(const Arguments& args, HR_GLOBAL const Work* x,
                        HR_GLOBAL const Work* totals, HR_GLOBAL Work* to, u32 count) {
  const i64 step = args.given.step;
  const u32 part = u32(args.given.part);
  const u32 window = u32(args.given.window);
  const u32 whole = window / part;
  Work total = total_with<Work>(args, totals[step], &totals[2 * step], whole - 2);
  total = total_with<Work>(args, total, &x[whole * part * step], window % part);
  for (u32 i = part; i-- > 0;) {
    total = joined<Work>(args, total, x[i * step]);
    if (i < count) to[i * step] = total;
  }
  for (u32 i = 0; i < count; ++i) {
    Work result = to[i * step];
    if (i > 0) {
      const Work entering = x[(window + i - 1) * step];
      total = i == 1 ? entering : joined<Work>(args, total, entering);
      result = joined<Work>(args, result, total);
    }
    if constexpr (is_float<Work>) result /= args.given.divisor;
    to[i * step] = result;
  }
}

template <class T, class Work>
HR_INLINE void running(const Arguments& args, HR_LOCAL u64*) {
  HR_GLOBAL Work* padded = work_after<Work>(args, 0);
  HR_GLOBAL Work* results = work_after<Work>(args, sizeof(Work));
  HR_GLOBAL Work* totals = work_after<Work>(args, 2 * sizeof(Work));
  const i64 step = args.given.step;
  const u32 part = u32(args.given.part);
  for (i64 job = block_index(); job < args.tile.jobs; job += block_count()) {
    const Patch patch = patch_at(args, job);
    const u32 lines = patch.lines.count;
    load_patch<T, Work>(args, patch, padded);
    const u32 parts = (patch.length + u32(args.given.window) - 1) / part;
    for (u32 i = thread_index(); i < parts * lines; i += block_threads()) {
      const u32 line = position_of(args, patch.lines, i % lines);
      HR_GLOBAL const Work* x = &padded[line + i / lines * part * step];
      totals[line + i / lines * step] = total_with<Work>(args, x[0], &x[step], part - 1);
    }
    sync_block();
    const u32 wanted = (patch.length + part - 1) / part;
    for (u32 i = thread_index(); i < wanted * lines; i += block_threads()) {
      const u32 line = position_of(args, patch.lines, i % lines);
      const u32 first = i / lines * part;
      run_part<Work>(args, &padded[line + first * step], &totals[line + i / lines * step],
                     &results[line + first * step], lesser(part, patch.length - first));
    }
    store_patch<T, Work>(args, patch, results);
  }
}
