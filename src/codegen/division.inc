// Makes a user's integer division give what `//` does where C++ leaves it undefined and a CPU ends
// the process: 0 for a divisor of 0, and the dividend for the least integer over -1.
//
// The user's `a / b` is compiled as `a /HrBy()/ b`, and `a /= b` as `a /=HrBy()= b`, which bind as
// the operators that they replace do. The same goes for `%`.

template <class R>
constexpr bool hr_is_whole = is_int<R> || same<R, long> || same<R, unsigned long>;

template <class A>
struct HrDividend {
  A a;

  template <class B>
  HR_INLINE constexpr auto operator/(B b) const {
    using R = decltype(a / b);
    if constexpr (hr_is_whole<R>) {
      return R(b) == 0 ? R(0) : R(-1) < R(0) && R(b) == R(-1) ? R(0ULL - u64(a)) : R(a / b);
    } else {
      return a / b;
    }
  }
  template <class B>
  HR_INLINE constexpr auto operator%(B b) const {
    using R = decltype(a % b);
    if constexpr (hr_is_whole<R>) {
      return R(b) == 0 || (R(-1) < R(0) && R(b) == R(-1)) ? R(0) : R(a % b);
    } else {
      return a % b;
    }
  }
};

template <class B>
struct HrDivisor {
  B b;
};

struct HrBy {
  template <class B>
  HR_INLINE constexpr HrDivisor<B> operator=(B b) const {
    return {b};
  }
};

template <class A>
HR_INLINE constexpr HrDividend<A> operator/(A a, HrBy) {
  return {a};
}
template <class A, class B>
HR_INLINE constexpr A& operator/=(A& a, HrDivisor<B> by) {
  if constexpr (hr_is_whole<A>) {
    return a = A(a / HrBy() / by.b);
  } else {
    return a /= by.b;
  }
}
template <class A, class B>
HR_INLINE constexpr A& operator%=(A& a, HrDivisor<B> by) {
  if constexpr (hr_is_whole<A>) {
    return a = A(a / HrBy() % by.b);
  } else {
    return a %= by.b;
  }
}
