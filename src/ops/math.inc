// What the bodies in functions.def call, beyond the C library. Everything is defined for every
// input, so that all devices agree. See numbers.inc for how it is compiled.

// clang-format off
template <class T> HR_INLINE T wrapping_add(T a, T b) { return T(Wrapping<T>(a) + Wrapping<T>(b)); }
template <class T> HR_INLINE T wrapping_subtract(T a, T b) { return T(Wrapping<T>(a) - Wrapping<T>(b)); }
template <class T> HR_INLINE T wrapping_multiply(T a, T b) { return T(Wrapping<T>(a) * Wrapping<T>(b)); }
template <class T> HR_INLINE T wrapping_negate(T a) { return T(-Wrapping<T>(a)); }
template <class T> HR_INLINE bool is_nan(T a) { return a != a; }
template <class T> HR_INLINE T larger(T a, T b) { return a >= b || is_nan(a) ? a : b; }
template <class T> HR_INLINE T smaller(T a, T b) { return a <= b || is_nan(a) ? a : b; }
// clang-format on

template <class T>
HR_INLINE Real<T> real_part(T a) {
  if constexpr (is_cplx<T>) {
    return a.re;
  } else {
    return a;
  }
}

template <class T>
HR_INLINE Real<T> imaginary_part(T a) {
  if constexpr (is_cplx<T>) return a.im;
  return 0;
}

template <class T>
HR_INLINE T conjugated(T a) {
  if constexpr (is_cplx<T>) a.im = -a.im;
  return a;
}

/// CUDA's hypot can round the largest finite number up to infinity.
template <class T>
HR_INLINE T hypotenuse(T a, T b) {
  static_assert(is_float<T>);
  const T large = fmax(fabs(a), fabs(b));
  return fabs(a) + fabs(b) == large ? large : hypot(a, b);
}

/// The same of parts that are not negative, without a call, so that loops over it vectorise.
template <class T>
HR_INLINE T modulus(T a, T b) {
  static_assert(is_float<T>);
  const T large = a < b ? b : a;
  const T small = a < b ? a : b;
  T size;
  if constexpr (same<T, f32> && has_doubles) {
    size = T(sqrt(f64(a) * f64(a) + f64(b) * f64(b)));
  } else {
    const T ratio = small / large;
    size = large * sqrt(1 + ratio * ratio);
  }
  return a == infinity() ? a : b == infinity() ? b : small == 0 ? large : size;
}

template <class T>
HR_INLINE Real<T> magnitude(T a) {
  if constexpr (is_cplx<T>) {
    return modulus(fabs(a.re), fabs(a.im));
  } else if constexpr (is_float<T>) {
    return fabs(a);
  } else if constexpr (is_signed<T>) {
    return a < 0 ? wrapping_negate(a) : a;
  } else {
    return a;
  }
}

template <class T>
HR_INLINE bool is_infinite(T a) {
  if constexpr (is_exact<T>) {
    return false;
  } else {
    return fabs(real_part(a)) == infinity() || fabs(imaginary_part(a)) == infinity();
  }
}

template <class T>
HR_INLINE bool has_sign_bit(T a) {
  static_assert(!is_cplx<T>);
  if constexpr (is_float<T>) {
    return copysign(T(1), a) < 0;
  } else {
    return is_signed<T> && i64(a) < 0;
  }
}

template <class T>
HR_INLINE T signum(T a) {
  if constexpr (is_cplx<T>) {
    const auto size = magnitude(a);
    return size == 0 ? T{0, 0} : T{a.re / size, a.im / size};
  } else {
    return a > T(0) ? T(1) : a == T(0) ? T(0) : is_nan(a) ? a : T(-1);
  }
}

template <class T>
HR_INLINE T inverse(T a) {
  if constexpr (is_int<T>) {
    return magnitude(a) == 1 ? a : T(0);
  } else {
    return convert<T>(1) / a;
  }
}

/// With the sign of the dividend, as in C. An integer modulo 0 is 0.
template <class T>
HR_INLINE T truncated_remainder(T a, T b) {
  static_assert(!is_cplx<T>);
  if constexpr (is_float<T>) {
    return fmod(a, b);
  } else {
    return b == 0 || (is_signed<T> && b == T(-1)) ? T(0) : T(a % b);
  }
}

/// With the sign of the divisor, as in Python.
template <class T>
HR_INLINE T floored_remainder(T a, T b) {
  static_assert(!is_cplx<T>);
  const T rest = truncated_remainder(a, b);
  if constexpr (is_float<T>) {
    if (rest == 0) return copysign(T(0), b);
  }
  return rest != 0 && (rest > 0) != (b > 0) ? T(rest + b) : rest;
}

/// An integer divided by 0 is 0.
template <class T>
HR_INLINE T floored_quotient(T a, T b) {
  static_assert(!is_cplx<T>);
  const T rest = truncated_remainder(a, b);
  const bool round_down = rest != 0 && (rest > 0) != (b > 0);
  if constexpr (is_float<T>) {
    if (b == 0) return a / b;
    const T whole = (a - rest) / b - T(round_down);
    if (whole == 0) return copysign(T(0), a / b);
    return floor(whole) + T(whole - floor(whole) > T(0.5));
  } else {
    if (b == 0) return 0;
    return is_signed<T> && b == T(-1) ? wrapping_negate(a) : T(a / b - T(round_down));
  }
}

/// The float beside a on the side of b, or a if they are equal or either is NaN.
template <class T>
HR_INLINE T next_toward(T a, T b) {
  static_assert(is_float<T>);
  using Bits = If<same<T, f32>, u32, u64>;
  const T least = bits_as<T>(Bits(1));
  const T moved = bits_as<T>(Bits(bits_as<Bits>(a) + ((a < b) == (a > 0) ? Bits(1) : ~Bits(0))));
  return a < b || a > b ? (a == 0 ? copysign(least, b) : moved) : a;
}

/// An integer to a negative power is the true result, truncated.
template <class T>
HR_INLINE T raised(T base, T exponent) {
  static_assert(!is_bool<T>);
  if constexpr (is_int<T>) {
    if constexpr (is_signed<T>) {
      if (exponent < 0) return exponent % 2 == 0 ? T(magnitude(base) == 1) : inverse(base);
    }
    T result = 1;
    for (; exponent != 0; exponent /= 2, base = wrapping_multiply(base, base)) {
      if (exponent % 2 != 0) result = wrapping_multiply(result, base);
    }
    return result;
  } else {
    return pow(base, exponent);
  }
}

template <class T>
HR_INLINE T shifted_left(T a, T by) {
  static_assert(is_exact<T>);
  return u64(by) < 8 * sizeof(T) ? T(Wrapping<T>(a) << by) : T(0);
}

template <class T>
HR_INLINE T shifted_right(T a, T by) {
  static_assert(is_exact<T>);
  constexpr int bits = 8 * sizeof(T);
  return u64(by) < bits ? T(a >> by) : is_signed<T> ? T(a >> (bits - 1)) : T(0);
}

template <class T>
HR_INLINE T complemented(T a) {
  static_assert(is_exact<T>);
  if constexpr (is_bool<T>) {
    return !a;
  } else {
    return T(~a);
  }
}

template <class T>
HR_INLINE T common_divisor(T a, T b) {
  static_assert(is_int<T>);
  while (b != 0) {
    const T rest = truncated_remainder(a, b);
    a = b;
    b = rest;
  }
  return magnitude(a);
}

template <class T>
HR_INLINE T log_of_sum(T a, T b) {
  static_assert(is_float<T>);
  if (a == b) return a + T(0.693147180559945309417);
  return larger(a, b) + log1p(exp(-fabs(a - b)));
}
