// Reducers. See numbers.inc for how this is compiled.
//
// A reducer's State is plain bytes. `init` is the state of no elements, `update` adds one element
// (with its position among those reduced), `merge` adds another state, and `finish` gives the
// result, which is never larger than the state. Merging in a fixed order gives fixed bits.

template <class T>
using Wide = If<is_cplx<T>, c128, If<is_unsigned<T>, u64, If<is_exact<T>, i64, f64>>>;
template <class T>
using WideFloat = If<is_cplx<T>, c128, f64>;
template <class T>
using Ordered = If<same<T, f16>, f32, T>;

template <class T>
struct Sum {
  using State = Wide<T>;
  using Result = If<is_exact<T>, State, T>;
  static HR_INLINE State init() { return convert<State>(0); }
  static HR_INLINE void update(State& s, T x, i64) { merge(s, convert<State>(x)); }
  static HR_INLINE void merge(State& s, State other) { s = wrapping_add(s, other); }
  static HR_INLINE Result finish(State s, f64, f64) { return convert<Result>(s); }
};

template <class T>
struct Product : Sum<T> {
  using State = Wide<T>;
  static HR_INLINE State init() { return convert<State>(1); }
  static HR_INLINE void update(State& s, T x, i64) { merge(s, convert<State>(x)); }
  static HR_INLINE void merge(State& s, State other) { s = wrapping_multiply(s, other); }
};

template <class W>
HR_INLINE W divided(W value, f64 by) {
  if constexpr (is_cplx<W>) {
    return {value.re / by, value.im / by};
  } else {
    return value / by;
  }
}

template <class T>
struct Mean : Sum<WideFloat<T>> {
  using State = WideFloat<T>;
  using Result = If<is_exact<T>, f64, T>;
  static HR_INLINE void update(State& s, T x, i64) { s = s + convert<State>(x); }
  static HR_INLINE Result finish(State s, f64 count, f64) {
    return convert<Result>(divided(s, count));
  }
};

template <class T>
struct NanMean {
  struct State {
    WideFloat<T> sum;
    f64 count;
  };
  using Result = typename Mean<T>::Result;
  static HR_INLINE State init() { return {}; }
  static HR_INLINE void update(State& s, T x, i64) {
    const auto wide = convert<WideFloat<T>>(x);
    merge(s, State{is_nan(wide) ? WideFloat<T>{} : wide, is_nan(wide) ? 0.0 : 1.0});
  }
  static HR_INLINE void merge(State& s, State other) {
    s = State{s.sum + other.sum, s.count + other.count};
  }
  static HR_INLINE Result finish(State s, f64, f64) { return Mean<T>::finish(s.sum, s.count, 0); }
};

/// Welford's update and Chan's merge, which subtract no large sums.
template <class T>
struct Variance {
  using W = WideFloat<T>;
  struct State {
    f64 count;
    W mean;
    f64 squares;  ///< Of the distances from the mean.
  };
  using Result = If<is_exact<T>, f64, Real<T>>;

  static HR_INLINE f64 inner(W a, W b) { return real_part(a * conjugated(b)); }
  static HR_INLINE State init() { return {}; }
  static HR_INLINE void update(State& s, T x, i64) {
    const W wide = convert<W>(x);
    const W distance = wide - s.mean;
    s.count += 1;
    s.mean = s.mean + divided(distance, s.count);
    s.squares += inner(distance, wide - s.mean);
  }
  static HR_INLINE void merge(State& s, State other) {
    if (s.count == 0 || other.count == 0) {
      s = s.count == 0 ? other : s;
      return;
    }
    const f64 count = s.count + other.count;
    const W distance = other.mean - s.mean;
    const W shift = divided(distance, count / other.count);
    s = State{count, s.mean + shift, s.squares + other.squares + inner(distance, shift) * s.count};
  }
  static HR_INLINE f64 variance(State s, f64 ddof) { return s.squares / fmax(s.count - ddof, 0.0); }
  static HR_INLINE Result finish(State s, f64, f64 ddof) {
    return convert<Result>(variance(s, ddof));
  }
};

template <class T>
struct Deviation : Variance<T> {
  using Base = Variance<T>;
  static HR_INLINE typename Base::Result finish(typename Base::State s, f64, f64 ddof) {
    return convert<typename Base::Result>(sqrt(Base::variance(s, ddof)));
  }
};

template <class T, class Base>
struct SkipNan : Base {
  static HR_INLINE void update(typename Base::State& s, T x, i64 position) {
    auto next = s;
    Base::update(next, x, position);
    s = is_nan(convert<Ordered<T>>(x)) ? s : next;
  }
};

/// With no degree of freedom left, NumPy's nanvar gives NaN where its var gives infinity.
template <class T, class Base>
struct NanSpread : SkipNan<T, Base> {
  using Result = typename Base::Result;
  static HR_INLINE Result finish(typename Base::State s, f64 count, f64 ddof) {
    return s.count > ddof ? Base::finish(s, count, ddof) : convert<Result>(not_a_number());
  }
};

/// The largest or smallest element. A NaN wins.
template <class T, bool Largest>
struct Extreme {
  using State = Ordered<T>;
  using Result = T;
  static HR_INLINE bool beats(State a, State b) { return Largest ? a > b : a < b; }
  static HR_INLINE State init() { return Largest ? lowest<State>() : highest<State>(); }
  static HR_INLINE void update(State& s, T x, i64) { merge(s, convert<State>(x)); }
  static HR_INLINE void merge(State& s, State x) { s = beats(x, s) || is_nan(x) ? x : s; }
  static HR_INLINE Result finish(State s, f64, f64) { return convert<Result>(s); }
};

/// A NaN loses.
template <class T, bool Largest>
struct NanExtreme : Extreme<T, Largest> {
  using State = Ordered<T>;
  static HR_INLINE State init() { return convert<State>(not_a_number()); }
  static HR_INLINE void update(State& s, T x, i64) { merge(s, convert<State>(x)); }
  static HR_INLINE void merge(State& s, State x) {
    s = Extreme<T, Largest>::beats(x, s) || is_nan(s) ? x : s;
  }
};

/// The first position of the extreme, in whatever order the elements arrive.
template <class T, bool Largest>
struct Position {
  using Values = Extreme<T, Largest>;
  struct State {
    Ordered<T> value;
    i64 position;
  };
  using Result = i64;
  static HR_INLINE State init() { return {Values::init(), highest<i64>()}; }
  static HR_INLINE void update(State& s, T x, i64 position) {
    merge(s, State{convert<Ordered<T>>(x), position});
  }
  static HR_INLINE void merge(State& s, State x) {
    const bool nan = is_nan(x.value);
    const bool tie = x.value == s.value || (nan && is_nan(s.value));
    if (tie ? x.position < s.position : nan || Values::beats(x.value, s.value)) s = x;
  }
  static HR_INLINE Result finish(State s, f64, f64) { return s.position; }
};

/// As in NumPy, a NaN counts as the infinity that loses. With only NaNs the result is -1.
template <class T, bool Largest>
struct NanPosition {
  using Base = Position<T, Largest>;
  struct State {
    typename Base::State best;
    i64 any_number;
  };
  using Result = i64;
  static HR_INLINE State init() { return {Base::init(), 0}; }
  static HR_INLINE void update(State& s, T x, i64 position) {
    const auto value = convert<Ordered<T>>(x);
    merge(s, State{{is_nan(value) ? Base::Values::init() : value, position}, !is_nan(value)});
  }
  static HR_INLINE void merge(State& s, State other) {
    Base::merge(s.best, other.best);
    s.any_number |= other.any_number;
  }
  static HR_INLINE Result finish(State s, f64, f64) {
    return s.any_number != 0 ? s.best.position : -1;
  }
};
