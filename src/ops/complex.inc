// Complex arithmetic and functions, with C99's branch cuts. See numbers.inc for how it is compiled.

// clang-format off
template <class R> HR_INLINE Complex<R> operator+(Complex<R> a, Complex<R> b) { return {a.re + b.re, a.im + b.im}; }
template <class R> HR_INLINE Complex<R> operator-(Complex<R> a, Complex<R> b) { return {a.re - b.re, a.im - b.im}; }
template <class R> HR_INLINE Complex<R> operator-(Complex<R> a) { return {-a.re, -a.im}; }
template <class R> HR_INLINE bool operator==(Complex<R> a, Complex<R> b) { return a.re == b.re && a.im == b.im; }
template <class R> HR_INLINE bool operator!=(Complex<R> a, Complex<R> b) { return !(a == b); }
template <class R> HR_INLINE bool operator<=(Complex<R> a, Complex<R> b) { return a < b || a == b; }
template <class R> HR_INLINE bool operator>(Complex<R> a, Complex<R> b) { return b < a; }
template <class R> HR_INLINE bool operator>=(Complex<R> a, Complex<R> b) { return b <= a; }
template <class R> HR_INLINE Complex<R> scaled(Complex<R> a, R by) { return {a.re * by, a.im * by}; }
template <class R> HR_INLINE Complex<R> times_i(Complex<R> a) { return {-a.im, a.re}; }
template <class R> HR_INLINE Complex<R> over_i(Complex<R> a) { return {a.im, -a.re}; }
// clang-format on

/// By the real part, then the imaginary one, and false with a NaN anywhere: NumPy's order.
template <class R>
HR_INLINE bool operator<(Complex<R> a, Complex<R> b) {
  return (a.re < b.re && a.im == a.im && b.im == b.im) || (a.re == b.re && a.im < b.im);
}

template <class R>
HR_INLINE Complex<R> operator*(Complex<R> a, Complex<R> b) {
  return {a.re * b.re - a.im * b.im, a.re * b.im + a.im * b.re};
}

/// Smith's method, which does not overflow on the way.
template <class R>
HR_INLINE Complex<R> operator/(Complex<R> a, Complex<R> b) {
  if (b.re == 0 && b.im == 0) return {a.re / fabs(b.re), a.im / fabs(b.im)};
  if (fabs(b.re) >= fabs(b.im)) {
    const R ratio = b.im / b.re;
    const R scale = 1 / (b.re + b.im * ratio);
    return {(a.re + a.im * ratio) * scale, (a.im - a.re * ratio) * scale};
  }
  const R ratio = b.re / b.im;
  const R scale = 1 / (b.im + b.re * ratio);
  return {(a.re * ratio + a.im) * scale, (a.im * ratio - a.re) * scale};
}

template <class R>
HR_INLINE Complex<R> rint(Complex<R> z) {
  return {rint(z.re), rint(z.im)};
}

template <class R>
HR_INLINE Complex<R> sqrt(Complex<R> z) {
  if (z.re == 0 && z.im == 0) return {0, z.im};
  if (fabs(z.im) == infinity()) return {infinity(), z.im};
  const R scale = fabs(z.re) > 1 || fabs(z.im) > 1 ? R(0.25) : R(4);
  const R root = sqrt((fabs(z.re) * scale + hypot(z.re * scale, z.im * scale)) / 2) / sqrt(scale);
  const R other = z.im / (2 * root);
  return z.re >= 0 ? Complex<R>{root, other} : Complex<R>{fabs(other), copysign(root, z.im)};
}

template <class R>
HR_INLINE Complex<R> exp(Complex<R> z) {
  const R size = exp(z.re);
  return {size * cos(z.im), z.im == 0 ? z.im : size * sin(z.im)};
}

template <class R>
HR_INLINE Complex<R> log(Complex<R> z) {
  const R size = hypot(z.re, z.im);
  const R large = fmax(fabs(z.re), fabs(z.im));
  const R small = fmin(fabs(z.re), fabs(z.im));
  const bool near_one = size > R(0.71) && size < R(1.73);
  return {near_one ? log1p((large - 1) * (large + 1) + small * small) / 2 : log(size),
          atan2(z.im, z.re)};
}

template <class R>
HR_INLINE Complex<R> expm1(Complex<R> z) {
  const R half = sin(z.im / 2);
  return {expm1(z.re) * cos(z.im) - 2 * half * half, exp(z.re) * sin(z.im)};
}

template <class R>
HR_INLINE Complex<R> sinh(Complex<R> z) {
  return {sinh(z.re) * cos(z.im), z.im == 0 ? z.im : cosh(z.re) * sin(z.im)};
}

template <class R>
HR_INLINE Complex<R> cosh(Complex<R> z) {
  return {cosh(z.re) * cos(z.im), z.im == 0 ? z.im : sinh(z.re) * sin(z.im)};
}

// tanh and the inverse functions use Kahan's formulae ("Branch cuts for complex elementary
// functions", 1987), which stay accurate near the axes.
template <class R>
HR_INLINE Complex<R> tanh(Complex<R> z) {
  if (fabs(z.re) > 20) {
    return {copysign(R(1), z.re), 4 * sin(z.im) * cos(z.im) * exp(-2 * fabs(z.re))};
  }
  const R t = tan(z.im);
  const R s = sinh(z.re);
  const R beta = 1 + t * t;
  const R below = 1 + beta * s * s;
  return {beta * sqrt(1 + s * s) * s / below, t / below};
}

template <class R>
HR_INLINE Complex<R> asin(Complex<R> z) {
  const auto p = sqrt(Complex<R>{1 - z.re, -z.im});
  const auto q = sqrt(Complex<R>{1 + z.re, z.im});
  return {atan2(z.re, p.re * q.re - p.im * q.im), asinh(p.re * q.im - p.im * q.re)};
}

template <class R>
HR_INLINE Complex<R> acos(Complex<R> z) {
  const auto p = sqrt(Complex<R>{1 - z.re, -z.im});
  const auto q = sqrt(Complex<R>{1 + z.re, z.im});
  return {2 * atan2(p.re, q.re), asinh(q.re * p.im - q.im * p.re)};
}

template <class R>
HR_INLINE Complex<R> acosh(Complex<R> z) {
  const auto p = sqrt(Complex<R>{z.re - 1, z.im});
  const auto q = sqrt(Complex<R>{z.re + 1, z.im});
  return {asinh(p.re * q.re + p.im * q.im), 2 * atan2(p.im, q.re)};
}

template <class R>
HR_INLINE Complex<R> atanh(Complex<R> z) {
  const R x = fabs(z.re);
  const R size = hypot(1 - x, z.im);
  return {copysign(log1p(4 * (x / size) / size) / 4, z.re),
          atan2(2 * z.im, (1 - x) * (1 + x) - z.im * z.im) / 2};
}

// clang-format off
template <class R> HR_INLINE Complex<R> sin(Complex<R> z) { return over_i(sinh(times_i(z))); }
template <class R> HR_INLINE Complex<R> cos(Complex<R> z) { return cosh(times_i(z)); }
template <class R> HR_INLINE Complex<R> tan(Complex<R> z) { return over_i(tanh(times_i(z))); }
template <class R> HR_INLINE Complex<R> asinh(Complex<R> z) { return over_i(asin(times_i(z))); }
template <class R> HR_INLINE Complex<R> atan(Complex<R> z) { return over_i(atanh(times_i(z))); }
template <class R> HR_INLINE Complex<R> exp2(Complex<R> z) { return exp(scaled(z, R(0.693147180559945309417))); }
template <class R> HR_INLINE Complex<R> log2(Complex<R> z) { return scaled(log(z), R(1.442695040888963407360)); }
template <class R> HR_INLINE Complex<R> log10(Complex<R> z) { return scaled(log(z), R(0.434294481903251827651)); }
template <class R> HR_INLINE Complex<R> log1p(Complex<R> z) { return log(Complex<R>{z.re + 1, z.im}); }
// clang-format on

/// Small whole exponents multiply, as in NumPy.
template <class R>
HR_INLINE Complex<R> pow(Complex<R> base, Complex<R> exponent) {
  const Complex<R> one = {1, 0};
  if (exponent.re == 0 && exponent.im == 0) return one;
  if (base.re == 0 && base.im == 0) {
    return exponent.re > 0 ? Complex<R>{0, 0} : Complex<R>{not_a_number(), not_a_number()};
  }
  if (exponent.im != 0 || exponent.re != rint(exponent.re) || fabs(exponent.re) >= 100) {
    return exp(exponent * log(base));
  }
  Complex<R> result = one;
  for (auto n = u32(fabs(exponent.re)); n != 0; n /= 2, base = base * base) {
    if (n % 2 != 0) result = result * base;
  }
  return exponent.re < 0 ? one / result : result;
}
