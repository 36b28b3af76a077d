// Stacks of small matrices. A thread takes a whole one, which costs less than a call of a library.

constexpr int MOST = 8;
/// A NaN that no arithmetic gives, in each element of the solution for a singular matrix.
constexpr u64 SINGULAR = 0x7FF8C0DE5196A1A7ULL;

struct Settings {
  i64 depth;  ///< The columns of the first input.
};

struct Arguments {
  i64 addresses[5];
  Tile tile;
  Settings given;
};

/// The commonest depths are known to the compiler, which unrolls their loops. Others are 0.
template <int Known>
HR_INLINE i32 depth_of(const Arguments& args) {
  return Known > 0 ? Known : i32(args.given.depth);
}

template <class T, int Known>
HR_INLINE void multiply(const Arguments& args, HR_LOCAL u64*) {
  for (i64 job = team_number(args.tile); job < args.tile.jobs; job += team_count(args.tile)) {
    const Stretch at = job_at(args.tile, job);
    HR_GLOBAL const T* a = element_at<T>(args.addresses[0], row_offset(args.tile, 0, at));
    HR_GLOBAL const T* b = element_at<T>(args.addresses[1], row_offset(args.tile, 1, at));
    HR_GLOBAL T* to = element_at<T>(args.addresses[OUTPUT], row_offset(args.tile, OUTPUT, at));
    for (i64 row = 0; row < args.tile.extent[LAST - 1]; ++row) {
      for (i64 column = 0; column < args.tile.extent[LAST]; ++column) {
        T sum = 0;
        for (i64 k = 0; k < depth_of<Known>(args); ++k)
          sum += a[row * args.tile.strides[0][LAST - 1] + k] *
                 b[k * args.tile.strides[1][LAST - 1] + column];
        to[row * args.tile.strides[OUTPUT][LAST - 1] + column] = sum;
      }
    }
  }
}

/// Gaussian elimination with partial pivoting, as LAPACK's. Row i of the factors is row order[i].
struct Factors {
  f64 lu[MOST * MOST];
  i32 order[MOST];
  f64 sign;
  i32 is_singular;
};

template <int Known>
HR_INLINE void factor(Factors& f, const Arguments& args, const Stretch& at) {
  const i32 n = depth_of<Known>(args);
  HR_GLOBAL const f64* a = element_at<f64>(args.addresses[0], row_offset(args.tile, 0, at));
  for (i32 row = 0; row < n; ++row) {
    f.order[row] = row;
    for (i32 k = 0; k < n; ++k) f.lu[row * MOST + k] = a[row * args.tile.strides[0][LAST - 1] + k];
  }
  f.sign = 1;
  f.is_singular = 0;
  for (i32 k = 0; k < n; ++k) {
    i32 best = k;
    for (i32 row = k + 1; row < n; ++row)
      best =
          fabs(f.lu[f.order[row] * MOST + k]) > fabs(f.lu[f.order[best] * MOST + k]) ? row : best;
    const i32 chosen = f.order[best];
    f.order[best] = f.order[k];
    f.order[k] = chosen;
    f.sign = best == k ? f.sign : -f.sign;
    const f64 pivot = f.lu[chosen * MOST + k];
    if (pivot == 0) f.is_singular = 1;
    for (i32 row = k + 1; row < n && pivot != 0; ++row) {
      const i32 first = f.order[row] * MOST;
      const f64 times = f.lu[first + k] / pivot;
      f.lu[first + k] = times;
      for (i32 j = k + 1; j < n; ++j) f.lu[first + j] -= times * f.lu[chosen * MOST + j];
    }
  }
}

/// A row of them, whose product is the determinant.
template <int Known>
HR_INLINE void pivots(const Arguments& args, HR_LOCAL u64*) {
  Factors f;
  for (i64 job = team_number(args.tile); job < args.tile.jobs; job += team_count(args.tile)) {
    const Stretch at = job_at(args.tile, job);
    factor<Known>(f, args, at);
    HR_GLOBAL f64* to = element_at<f64>(args.addresses[OUTPUT], row_offset(args.tile, OUTPUT, at));
    for (i32 k = 0; k < depth_of<Known>(args); ++k)
      to[k] = f.lu[f.order[k] * MOST + k] * (k == 0 ? f.sign : 1.0);
  }
}

template <int Known>
HR_INLINE void solve(const Arguments& args, HR_LOCAL u64*) {
  const i32 n = depth_of<Known>(args);
  Factors f;
  f64 x[MOST];
  for (i64 job = team_number(args.tile); job < args.tile.jobs; job += team_count(args.tile)) {
    const Stretch at = job_at(args.tile, job);
    factor<Known>(f, args, at);
    HR_GLOBAL const f64* b = element_at<f64>(args.addresses[1], row_offset(args.tile, 1, at));
    HR_GLOBAL u64* to = element_at<u64>(args.addresses[OUTPUT], row_offset(args.tile, OUTPUT, at));
    for (i64 column = 0; column < args.tile.extent[LAST]; ++column) {
      for (i32 row = 0; row < n; ++row) {
        f64 rest = b[f.order[row] * args.tile.strides[1][LAST - 1] + column];
        for (i32 k = 0; k < row; ++k) rest -= f.lu[f.order[row] * MOST + k] * x[k];
        x[row] = rest;
      }
      for (i32 row = n - 1; row >= 0; --row) {
        f64 rest = x[row];
        for (i32 k = n - 1; k > row; --k) rest -= f.lu[f.order[row] * MOST + k] * x[k];
        x[row] = rest / f.lu[f.order[row] * MOST + row];
        to[row * args.tile.strides[OUTPUT][LAST - 1] + column] =
            f.is_singular != 0 ? SINGULAR : bits_as<u64>(x[row]);
      }
    }
  }
}
