// What stencils and resampling share, after window_kernel.inc. Generated text before it defines the
// types In, Work and Out, MODE and OUTSIDE.

HR_INLINE Work input_at(const Arguments& args, Point point) {
  HR_UNROLLED
  for (int axis = 0; axis < RANK; ++axis) {
    point.index[axis] = folded_index(point.index[axis], args.axes[axis].length, MODE);
    if (point.index[axis] < 0) return OUTSIDE();
  }
  return convert<Work>(*element<In>(args, point, 0));
}

/// By way of the dtype that `StencilKernel::rounded_from` gives.
HR_INLINE Out finished(Work value) {
  using Whole = If<is_float<Work> && is_exact<Out> && !same<Out, u64>, i64, Work>;
  return convert<Out>(convert<Whole>(value));
}
