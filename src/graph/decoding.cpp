#include "graph/decoding.hpp"

#include <cmath>

#include "core/cf/time_units.hpp"
#include "core/errors.hpp"
#include "core/geometry/copy.hpp"
#include "core/geometry/lattice.hpp"
#include "graph/build/term.hpp"
#include "graph/build/views.hpp"
#include "graph/labels.hpp"
#include "ops/promotion.hpp"

namespace headrace::graph {
namespace {

/// One value for each portion, repeated over its length, which may be too long to spell out.
class Steps final : public Source {
 public:
  Steps(DType dtype, const std::vector<Portion>& portions, std::vector<ops::Item> values)
      : values_(std::move(values)) {
    for (const auto& portion : portions) starts_.push_back(starts_.back() + portion.length);
    layout_ = {.dtype = dtype,
               .shape = {starts_.back()},
               .label = "an attribute",
               .method = "one for each file"};
  }

  const Layout& layout() const override { return layout_; }

  std::int64_t read(const Region& region, std::byte* to, std::span<std::byte> /*scratch*/,
                    Route /*route*/) const override {
    const auto item = width(layout_.dtype);
    for (const auto& part : region.parts) {
      const auto last = part.start[0] + reach(part.runs, 0).span;
      for (auto step = std::ranges::upper_bound(starts_, part.start[0]) - 1; *step <= last;
           ++step) {
        std::vector<Part> within;
        if (step[1] > step[0])
          pack_part(part, {Stripes::solid(step[0], step[1] - step[0])}, within);
        for (const auto& each : within)
          copy_strided(values_[step - starts_.begin()].data(), to + each.offset * item,
                       loops_of(each, {0}), item);
      }
    }
    return 0;
  }

 private:
  Layout layout_;
  Shape starts_{0};
  std::vector<ops::Item> values_;
};

/// A missing value as the stored numbers hold it: rounded to their floats, or exactly. Nothing if
/// they are integers, and it is none of them.
std::optional<ops::Scalar> as_stored_number(long double value, DType dtype) {
  if (is_inexact(dtype))
    return ops::decode(ops::encode(static_cast<double>(value), dtype).data(), dtype);
  if (!(std::abs(value) <= 0x1p64L) || value != std::trunc(value)) return std::nullopt;
  const ops::Scalar whole = static_cast<ops::Integer>(value);
  return ops::fits(whole, dtype) ? std::optional(whole) : std::nullopt;
}

class Decoder {
 public:
  explicit Decoder(const NodePtr& raw) : stored_(with_labels(raw, {axes_of(*raw)})) {
    const auto& description = *description_of(*raw);
    const auto& stored = description.stored;
    const auto label = stored ? stored->label : "an input";
    if (stored) portions_ = stored->portions;
    if (portions_.empty())
      portions_.push_back(
          {label, 0, stored ? stored->packing() : Packing(description.attributes, raw->dtype)});
    constexpr std::string_view remedy = "so it cannot be decoded; raw(x) gives the stored numbers";
    if (stored && !stored->unread_packing.empty())
      fail<InputError>("{}, {}", stored->unread_packing, remedy);
    for (const auto& portion : portions_) {
      if (!portion.packing.malformed.empty())
        fail<InputError>("{}: {}, {}", portion.label, portion.packing.malformed, remedy);
    }
    stored_ = resigned();
  }

  NodePtr decoded() const {
    auto dtype = portions_[0].packing.decoded;
    for (const auto& portion : portions_) dtype = ops::promote(dtype, portion.packing.decoded);
    const auto converted = cast(stored_, dtype);
    // A fill value is compared before any rounding, and where it can be, at the result's width.
    auto values = converted;
    for (const auto& test : tests(converts_exactly(stored_->dtype, dtype) ? converted : stored_))
      values = where(test, NAN, values);
    values = scaled(values);
    if (!differ_in_units()) return values;
    const Term times = rebased(values);
    if (stored_->dtype != DType::int64) return times;
    return where(is_no_time(), is_integer(times->dtype) ? Term(INT64_MIN) : Term(NAN), times);
  }

  ExactValues exact() const {
    const bool scales = std::ranges::any_of(portions_, [](const Portion& portion) {
      return portion.packing.scale != 1 || portion.packing.offset != 0;
    });
    auto values =
        scales || !is_integer(stored_->dtype) ? scaled(cast(stored_, DType::float64)) : stored_;
    if (differ_in_units()) values = rebased(values);
    Term missing = is_inexact(stored_->dtype) ? ~Term(ufunc("isfinite", {stored_})) : is_no_time();
    for (const auto& test : tests(stored_)) missing = missing | test;
    return {values, missing};
  }

 private:
  using Numbers = std::vector<ops::Scalar>;

  template <class Get>
  Numbers each(Get get) const {
    Numbers numbers;
    numbers.reserve(portions_.size());
    for (const auto& portion : portions_) numbers.emplace_back(std::invoke(get, portion.packing));
    return numbers;
  }

  /// Each portion's number, in a shape that broadcasts against the values.
  NodePtr spread(const Numbers& numbers, DType dtype) const {
    std::vector<ops::Item> items(numbers.size());
    std::ranges::transform(numbers, items.begin(),
                           [&](const auto& number) { return ops::encode(number, dtype); });
    if (std::ranges::count(items, items[0]) == std::ssize(items))
      return constant(numbers[0], dtype);
    Shape column(stored_->shape.size(), 1);
    column[0] = stored_->shape[0];
    return reshape(input(std::make_shared<Steps>(dtype, portions_, std::move(items))), column);
  }

  NodePtr adjusted(const NodePtr& values, std::string_view function, double neutral,
                   const Numbers& numbers) const {
    const auto is_neutral = [&](const auto& number) { return ops::to_double(number) == neutral; };
    return std::ranges::all_of(numbers, is_neutral)
               ? values
               : ufunc(function, {values, spread(numbers, values->dtype)});
  }

  NodePtr scaled(const NodePtr& values) const {
    return adjusted(adjusted(values, "multiply", 1, each(&Packing::scale)), "add", 0,
                    each(&Packing::offset));
  }

  /// The stored numbers, with the sign that `_Unsigned` gives them.
  NodePtr resigned() const {
    const auto all = [&](auto holds) {
      return std::ranges::all_of(portions_, holds, &Portion::packing);
    };
    if (all([](const Packing& packing) { return packing.reinterpreted == packing.stored; }))
      return stored_;
    const auto dtype = portions_[0].packing.reinterpreted;
    if (all([&](const Packing& packing) {
          return packing.stored == stored_->dtype && packing.reinterpreted == dtype;
        }))
      return cast(stored_, dtype);
    const auto range = [](const Packing& packing) {
      return std::ldexp(1.0, static_cast<int>(8 * width(packing.stored)));
    };
    const auto halves = each([&](const Packing& packing) { return range(packing) / 2; });
    const auto shifts = each([&](const Packing& packing) {
      if (packing.reinterpreted == packing.stored) return 0.0;
      return kind_of(packing.stored) == Kind::signed_integer ? range(packing) : -range(packing);
    });
    const auto wide = ops::promote(stored_->dtype, DType::float64);
    const Term values = cast(stored_, wide);
    return where((values < 0) | (values >= spread(halves, wide)), values + spread(shifts, wide),
                 values);
  }

  /// For the first missing value of each portion, for the second and so on: where `values` hold it.
  std::vector<Term> tests(const NodePtr& values) const {
    std::size_t most = 0;
    for (const auto& portion : portions_) most = std::max(most, portion.packing.missing.size());
    std::vector<Term> found;
    for (std::size_t i = 0; i < most; ++i) {
      const auto missing = [i](const Packing& packing) {
        return i < packing.missing.size()
                   ? as_stored_number(packing.missing[i], packing.reinterpreted)
                   : std::nullopt;
      };
      const auto numbers =
          each([&](const Packing& packing) { return missing(packing).value_or(NAN); });
      const auto given = each([&](const Packing& packing) { return missing(packing).has_value(); });
      const auto test = equal(values, spread(numbers, values->dtype));
      found.push_back(is_inexact(values->dtype) ? test : test & spread(given, DType::boolean));
    }
    return found;
  }

  /// xarray stores a missing time as the least int64, and names no fill value.
  Term is_no_time() const {
    return stored_->dtype == DType::int64 ? equal(stored_, INT64_MIN) : Term(number(false));
  }

  bool differ_in_units() const {
    return std::ranges::any_of(portions_, [&](const Portion& portion) {
      return portion.packing.units != portions_[0].packing.units;
    });
  }

  TimeUnits time_units(const Portion& portion) const {
    const auto& first = portions_[0];
    if (!is_time_units(portion.packing.units) || !is_time_units(first.packing.units)) {
      const auto& other = *std::ranges::find_if(
          portions_, [&](const Portion& p) { return p.packing.units != first.packing.units; });
      const auto& odd = is_time_units(first.packing.units) ? portion : other;
      fail<InputError>(
          "{} has the units '{}', but {} has '{}'; only times can be converted, and other files "
          "need inputs of their own",
          odd.label, printable(odd.packing.units), first.label, printable(first.packing.units));
    }
    try {
      return parse_time_units(portion.packing.units, portion.packing.calendar);
    } catch (const InputError& error) {
      fail<InputError>("{}: {}", portion.label, error.what());
    }
  }

  /// Integers stay so if every file's times are whole in the first one's units.
  NodePtr rebased(const NodePtr& values) const {
    const auto to = time_units(portions_[0]);
    bool whole = is_integer(values->dtype) && values->dtype != DType::uint64;
    const auto in_units = [&](long double nanoseconds, ops::Integer exactly) -> ops::Scalar {
      const auto unit = to.unit < 0x1p63L ? static_cast<ops::Integer>(to.unit) : 0;
      if (unit == to.unit && static_cast<long double>(exactly) == nanoseconds &&
          exactly % unit == 0 && ops::fits(exactly / unit, DType::int64))
        return exactly / unit;
      whole = false;
      return static_cast<double>(nanoseconds / to.unit);
    };
    Numbers factors;
    Numbers shifts;
    for (const auto& portion : portions_) {
      const auto from = time_units(portion);
      const auto shift = from.epoch - to.epoch;
      factors.push_back(
          in_units(from.unit, static_cast<ops::Integer>(std::min(from.unit, 0x1p63L))));
      shifts.push_back(in_units(static_cast<long double>(shift), shift));
    }
    const auto wide =
        cast(values, whole ? DType::int64 : ops::promote(values->dtype, DType::float64));
    return adjusted(adjusted(wide, "multiply", 1, factors), "add", 0, shifts);
  }

  NodePtr stored_;
  std::vector<Portion> portions_;
};

}  // namespace

NodePtr decoded_values(const NodePtr& raw) { return Decoder(raw).decoded(); }

ExactValues exact_values(const NodePtr& raw) { return Decoder(raw).exact(); }

}  // namespace headrace::graph
