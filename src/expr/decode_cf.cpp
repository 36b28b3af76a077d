#include "expr/decode_cf.hpp"

#include <algorithm>
#include <cmath>

#include "core/calendar.hpp"
#include "core/errors.hpp"
#include "core/lattice.hpp"
#include "expr/elementwise.hpp"
#include "expr/labels.hpp"
#include "expr/stored.hpp"
#include "expr/views.hpp"
#include "ops/promotion.hpp"

namespace headrace::expr {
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

class Decoder {
 public:
  explicit Decoder(const StoredPtr& stored) : stored_(*stored), portions_(stored->portions) {
    Node raw = *stored_input(stored);
    raw.warning.clear();
    raw.labels = std::make_shared<const Labels>(Labels{axes_of(raw)});
    values_ = make(std::move(raw));
    if (portions_.empty())
      portions_.push_back({stored->label, 0, Packing(stored->attributes, values_->dtype)});
    for (const auto& [label, length, packing] : portions_) {
      if (!packing.malformed.empty())
        fail<InputError>("{}: its {} is not one number", label, packing.malformed);
    }
  }

  NodePtr decode() {
    const auto axes = axes_of(*values_);
    reinterpret();
    mask();
    adjust("multiply", 1, each(&Packing::scale));
    adjust("add", 0, each(&Packing::offset));
    rebase();
    return with_labels(values_,
                       {axes, std::make_shared<const Attributes>(unpacked(stored_.attributes))});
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
    Shape column(stored_.shape.size(), 1);
    column[0] = stored_.shape[0];
    return reshape(input(std::make_shared<Steps>(dtype, portions_, std::move(items))), column);
  }

  void adjust(std::string_view function, double neutral, const Numbers& numbers) {
    if (std::ranges::all_of(numbers,
                            [&](const auto& number) { return ops::to_double(number) == neutral; }))
      return;
    values_ = ufunc(function, {values_, spread(numbers, values_->dtype)});
  }

  void reinterpret() {
    auto dtype = portions_[0].packing.decoded;
    std::optional<DType> other_sign;
    for (const auto& [label, length, packing] : portions_) {
      dtype = ops::promote(dtype, packing.decoded);
      if (packing.reinterpreted != packing.stored) other_sign = packing.reinterpreted;
    }
    // Only a coordinate can be stored in several dtypes, which were joined as float64.
    if (portions_[0].packing.stored != values_->dtype) dtype = values_->dtype;
    const auto stored = values_;
    values_ = cast(stored, dtype);
    if (!other_sign) return;
    const auto flips =
        each([](const Packing& packing) { return packing.reinterpreted != packing.stored; });
    values_ = ufunc(
        "where", {spread(flips, DType::boolean), cast(cast(stored, *other_sign), dtype), values_});
  }

  void mask() {
    const auto values = values_;
    for (std::size_t i = 0; std::ranges::any_of(
             portions_, [&](const Portion& p) { return i < p.packing.missing.size(); });
         ++i) {
      const auto missing = each([&](const Packing& packing) {
        return i < packing.missing.size() ? packing.missing[i] : NAN;
      });
      values_ = ufunc("where", {ufunc("equal", {values, spread(missing, values->dtype)}),
                                number(NAN), values_});
    }
  }

  /// Integers stay so if every file's times are whole in the first one's units.
  void rebase() {
    const auto& first = portions_[0];
    const auto to = parse_time_units(first.packing.units, first.packing.calendar);
    Numbers factors;
    Numbers shifts;
    bool whole = true;
    const auto in_units = [&](ops::Integer nanoseconds) -> ops::Scalar {
      if (nanoseconds % to->unit == 0 && ops::fits(nanoseconds / to->unit, DType::int64))
        return nanoseconds / to->unit;
      whole = false;
      return static_cast<double>(nanoseconds) / static_cast<double>(to->unit);
    };
    if (std::ranges::all_of(
            portions_, [&](const Portion& p) { return p.packing.units == first.packing.units; }))
      return;
    for (const auto& [label, length, packing] : portions_) {
      const auto from = parse_time_units(packing.units, packing.calendar);
      if ((!from || !to) && packing.units != first.packing.units) {
        fail<InputError>("{} has the units '{}', but {} has '{}', and only times can be converted",
                         label, printable(packing.units), first.label,
                         printable(first.packing.units));
      }
      if (!to) continue;
      factors.push_back(in_units(from->unit));
      shifts.push_back(in_units(from->epoch - to->epoch));
    }
    const auto stored = values_;
    values_ = cast(values_, whole && is_integer(values_->dtype)
                                ? DType::int64
                                : ops::promote(values_->dtype, DType::float64));
    adjust("multiply", 1, factors);
    adjust("add", 0, shifts);
    if (stored->dtype != DType::int64) return;
    // xarray stores a missing time as the least int64, and names no fill value.
    const auto no_time = constant(ops::Integer{INT64_MIN}, DType::int64);
    values_ = ufunc("where", {ufunc("equal", {stored, no_time}),
                              is_integer(values_->dtype) ? no_time : number(NAN), values_});
  }

  const Stored& stored_;
  std::vector<Portion> portions_;
  NodePtr values_;
};

}  // namespace

NodePtr decode_cf(const NodePtr& x) {
  const auto stored = stored_under(x);
  if (stored == nullptr)
    fail<ProgramError>(
        "decode_cf takes an input from a file, or a view of one, before any arithmetic or cast");
  if (!stored->source) require_usable(*x);
  if (!stored->unread_attributes.empty()) throw InputError(stored->unread_attributes);
  return same_view_of(x, Decoder(stored).decode());
}

}  // namespace headrace::expr
