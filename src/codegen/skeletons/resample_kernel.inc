// Polyphase resampling, after edge_kernel.inc. Generated text before it defines UP, DOWN, DEPTH,
// and PHASES, which has DEPTH taps for each of the UP phases.

/// numbers[0] is the lead.
HR_INLINE void resample(const Arguments& args, HR_LOCAL u64*) {
  for (u64 i = thread_number(); i < tile_elements(args, -1); i += thread_count()) {
    const Point point = point_of(args, i, -1);
    const i64 place = point.index[RANK - 1] * DOWN + args.numbers[0];
    Point tap = point;
    f64 sum = 0;
    for (i64 j = 0; j < DEPTH; ++j) {
      tap.index[RANK - 1] = place / UP - (DEPTH - 1) + j;
      sum += input_at(args, tap) * bits_as<f64>(PHASES[place % UP * DEPTH + j]);
    }
    *element<Out>(args, point, 1) = finished(sum);
  }
}
