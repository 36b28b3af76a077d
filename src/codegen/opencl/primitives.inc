// What source.hpp asks of a dialect, and what takes the place of C++'s own rules. `::` marks the
// functions of OpenCL.

// clang-format off
HR_INLINE u32 thread_index() { return ::get_local_id(0); }
HR_INLINE u32 block_threads() { return ::get_local_size(0); }
HR_INLINE u32 block_index() { return ::get_group_id(0); }
HR_INLINE u32 block_count() { return ::get_num_groups(0); }
HR_INLINE u32 split_index() { return ::get_group_id(1); }
HR_INLINE u32 split_count() { return ::get_num_groups(1); }
HR_INLINE u32 read_atomically(HR_GLOBAL u32* from) { return ::atomic_or(from, 0U); }
HR_INLINE u32 count_atomically(HR_GLOBAL u32* counter) { return ::atomic_inc(counter); }
HR_INLINE u32 lower_atomically(HR_GLOBAL u32* to, u32 x) { return ::atomic_min(to, x); }
HR_INLINE u32 count_bits(u64 word) { return u32(::popcount(word)); }
// clang-format on

/// Atomics of 64 bits are an extension, so whoever wraps the lower half carries into the upper.
HR_INLINE void add_atomically(HR_GLOBAL u64* to, u64 x) {
  volatile HR_GLOBAL u32* halves = reinterpret_cast<volatile HR_GLOBAL u32*>(to);
  const u32 before = ::atomic_add(&halves[0], u32(x));
  const u32 upper = u32(x >> 32) + u32(before + u32(x) < before);
  if (upper != 0) ::atomic_add(&halves[1], upper);
}

template <class To, class From>
HR_INLINE To bits_as(From value) {
  union {
    From from;
    To to;
  } both;
  both.from = value;
  return both.to;
}
template <class To>
HR_INLINE To bits_as(f16 value) {
  return bits_as<To>(value.bits);
}

/// The types that arithmetic is done in. The smaller ones become `int` first.
template <class T>
constexpr bool is_promoted =
    same<T, i32> || same<T, u32> || same<T, i64> || same<T, u64> || is_float<T>;
template <class A, class B, class T, class Otherwise>
using Either = If<same<A, T> || same<B, T>, T, Otherwise>;
template <class A, class B>
using Common =
    Either<A, B, f64,
           Either<A, B, f32, Either<A, B, u64, Either<A, B, i64, Either<A, B, u32, i32>>>>>;
/// The type in which the maths library takes these.
template <class A, class B>
using Floating = If<same<A, f32> && same<B, f32>, f32, f64>;

/// OpenCL's gives an unsigned integer.
template <class A>
HR_INLINE A abs(A a) {
  static_assert(is_promoted<A>);
  return magnitude(a);
}

template <class A>
HR_INLINE A operator-(A a) {
  static_assert(is_promoted<A>);
  return -a;
}

/// As in division.inc, an integer that is divided by 0 gives 0.
template <class A, class B>
HR_INLINE Common<A, B> operator/(A a, B b) {
  static_assert(is_promoted<A> && is_promoted<B>);
  using R = Common<A, B>;
  if constexpr (is_int<R>) {
    if (b == 0) return 0;
    if (is_signed<R> && R(b) == R(-1)) return R(0 - u64(a));
  }
  return a / b;
}

template <class A, class B>
HR_INLINE Common<A, B> operator%(A a, B b) {
  static_assert(is_promoted<A> && is_promoted<B> && is_int<Common<A, B>>);
  return truncated_remainder(Common<A, B>(a), Common<A, B>(b));
}
