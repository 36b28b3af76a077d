// The element types and the conversions between them.
//
// The .inc files of this folder are compiled into every CPU target and, as text, into every GPU
// kernel. So they include nothing, and whoever includes them provides a namespace, the C maths
// functions with their float overloads, HR_INLINE and HR_UNROLLED. They keep to the part of C++
// that codegen/opencl/dialect.hpp describes: above all, a template that is not for every type
// starts by asserting which it is for.

using i8 = signed char;
using i16 = short;
using i32 = int;
using i64 = long long;
using u8 = unsigned char;
using u16 = unsigned short;
using u32 = unsigned;
using u64 = unsigned long long;
using f32 = float;
using f64 = double;

/// The OpenCL dialect makes it false for a device that lacks them.
constexpr bool has_doubles = true;

/// Only stored and converted: arithmetic on float16 is done in float32, as NumPy does it.
struct f16 {
  u16 bits;
};

template <bool Condition, class A, class B>
struct Choose {
  using Type = A;
};
template <class A, class B>
struct Choose<false, A, B> {
  using Type = B;
};
template <bool Condition, class A, class B>
using If = typename Choose<Condition, A, B>::Type;

template <class A, class B>
constexpr bool same = false;
template <class A>
constexpr bool same<A, A> = true;

template <class T>
constexpr bool is_bool = same<T, bool>;
template <class T>
constexpr bool is_signed = same<T, i8> || same<T, i16> || same<T, i32> || same<T, i64>;
template <class T>
constexpr bool is_unsigned = same<T, u8> || same<T, u16> || same<T, u32> || same<T, u64>;
template <class T>
constexpr bool is_int = is_signed<T> || is_unsigned<T>;
template <class T>
constexpr bool is_float = same<T, f32> || same<T, f64>;

template <class R>
struct Complex {
  static_assert(is_float<R>);
  R re;
  R im;
};
using c64 = Complex<f32>;
using c128 = Complex<f64>;

template <class T>
constexpr bool is_cplx = same<T, c64> || same<T, c128>;
template <class T>
constexpr bool is_exact = is_bool<T> || is_int<T>;

template <class T>
using Real = If<same<T, c64>, f32, If<same<T, c128>, f64, T>>;
/// The type in which arithmetic on T cannot overflow, only wrap.
template <class T>
using Wrapping = If<is_exact<T>, If<same<T, i64> || same<T, u64>, u64, u32>, T>;

template <class To, class From>
HR_INLINE To bits_as(From value) {
  To result;
  memcpy(&result, &value, sizeof result);
  return result;
}

HR_INLINE f32 infinity() { return bits_as<f32>(0x7f800000U); }
HR_INLINE f32 not_a_number() { return bits_as<f32>(0x7fc00000U); }

template <class T>
HR_INLINE T highest() {
  if constexpr (is_cplx<T>) {
    return {infinity(), infinity()};
  } else if constexpr (is_float<T>) {
    return infinity();
  } else {
    return T(~0ULL >> (64 - 8 * sizeof(T) + is_signed<T>));
  }
}

template <class T>
HR_INLINE T lowest() {
  if constexpr (is_cplx<T>) {
    return {-infinity(), -infinity()};
  } else if constexpr (is_float<T>) {
    return -infinity();
  } else if constexpr (is_signed<T>) {
    return T(-highest<T>() - 1);
  } else {
    return T(0);
  }
}

HR_INLINE f32 widen(f16 half) {
  const u32 magnitude = half.bits & 0x7fffU;
  const u32 sign = (half.bits & 0x8000U) << 16;
  const u32 normal = (magnitude << 13) + (magnitude >= 0x7c00U ? 224U << 23 : 112U << 23);
  const u32 subnormal = bits_as<u32>(f32(i32(magnitude)) * 0x1p-24F);
  return bits_as<f32>(sign | (magnitude < 0x400U ? subnormal : normal));
}

/// Rounds once, to even.
template <class R>
HR_INLINE f16 narrow(R value) {
  static_assert(is_float<R>);
  using Bits = If<same<R, f32>, u32, u64>;
  constexpr int fraction = same<R, f32> ? 23 : 52;
  constexpr int dropped = fraction - 10;
  constexpr Bits bias = same<R, f32> ? 127 : 1023;
  const R size = fabs(value);
  const Bits bits = bits_as<Bits>(size);
  // Adding this puts float16's smallest step in the last place, so the hardware rounds.
  const R pivot = bits_as<R>((bias + fraction - 24) << fraction);
  const Bits subnormal = bits_as<Bits>(size + pivot) - bits_as<Bits>(pivot);
  const Bits half_step = (Bits(1) << (dropped - 1)) - 1 + ((bits >> dropped) & 1);
  const Bits normal = (bits - ((bias - 15) << fraction) + half_step) >> dropped;
  const Bits special = size != size ? 0x7e00 : 0x7c00;
  const Bits magnitude = size < R(0x1p-14) ? subnormal : size < R(65520) ? normal : special;
  return {u16(magnitude | ((bits_as<Bits>(value) >> (8 * sizeof(R) - 16)) & 0x8000))};
}

/// Truncates. Where NumPy leaves the result undefined, NaN gives 0 and other values saturate.
template <class To, class R>
HR_INLINE To truncate_to(R value) {
  static_assert(is_float<R>);
  const R above = R(1ULL << (8 * sizeof(To) - 1)) * (is_signed<To> ? 1 : 2);
  const R inside = value > R(lowest<To>()) ? value : R(lowest<To>());
  const To whole = To(value < above ? inside : R(0));
  return value >= above ? highest<To>() : whole;
}

template <class To, class From>
HR_INLINE To convert(From value) {
  if constexpr (same<To, From>) {
    return value;

  } else if constexpr (is_cplx<From> && is_cplx<To>) {
    return {Real<To>(value.re), Real<To>(value.im)};
  } else if constexpr (is_cplx<From>) {
    if constexpr (is_bool<To>) return value.re != 0 || value.im != 0;
    return convert<To>(value.re);
  } else if constexpr (is_cplx<To>) {
    return {Real<To>(value), 0};
  } else if constexpr (same<To, f16>) {
    return narrow(If<same<From, f64>, f64, f32>(value));
  } else if constexpr (is_int<To> && is_float<From>) {
    return truncate_to<To>(value);
  } else {
    return To(value);
  }
}

template <class To>
HR_INLINE To convert(f16 value) {
  if constexpr (same<To, f16>) {
    return value;
  } else {
    return convert<To>(widen(value));
  }
}
