#include "functions/climate/lookup.hpp"

#include <algorithm>
#include <cfloat>
#include <cmath>

#include "core/cf/time_scale.hpp"
#include "core/errors.hpp"
#include "functions/climate/labelled.hpp"
#include "functions/numpy/layout.hpp"
#include "functions/selection/indexing.hpp"
#include "graph/units.hpp"

namespace headrace::fn {
namespace {

/// The values from one to the other, both included.
struct LabelRange {
  long double low = -HUGE_VALL;
  long double high = HUGE_VALL;
  bool is_one_label = true;
};

std::int64_t index_of_text(const Axis& axis, const Value& wanted) {
  const auto* text = wanted.as<std::string>();
  if (text == nullptr)
    fail<ProgramError>("the labels of {} are strings, not {}", printable(axis.name),
                       kind_name(wanted));
  const auto found = std::ranges::find(*axis.texts, *text);
  if (found == axis.texts->end())
    fail<ProgramError>("{} has no label '{}'{}", printable(axis.name), printable(*text),
                       did_you_mean(*text, *axis.texts));
  if (std::ranges::count(*axis.texts, *text) > 1)
    fail<ProgramError>("{} has the label '{}' more than once; use isel", printable(axis.name),
                       printable(*text));
  return found - axis.texts->begin();
}

Found look_up_texts(const Axis& axis, const Value& wanted) {
  if (wanted.items() == nullptr) return {index_of_text(axis, wanted)};
  Shape indices;
  for (const auto& item : *wanted.items()) {
    if (is_range(wanted) && indices.size() == 2) break;
    const bool is_open = is_range(wanted) && item.as<None>() != nullptr;
    indices.push_back(!is_open          ? index_of_text(axis, item)
                      : indices.empty() ? 0
                                        : std::ssize(*axis.texts) - 1);
  }
  if (!is_range(wanted)) return {.indices = literal(indices, {std::ssize(indices)})};
  return {.stretches = {{std::ranges::min(indices), std::ranges::max(indices) + 1}}};
}

/// The coordinate is searched where it lies, so it may be of any length.
class NumberLookup {
 public:
  NumberLookup(const Axis& axis, Evaluator& evaluator)
      : name_(printable(axis.name)),
        values_(without_labels(axis.coordinate)),
        is_periodic_(is_longitude(axis)),
        evaluator_(evaluator) {
    if (const auto units = units_of(*axis.coordinate); is_time_units(units.units))
      scale_.emplace(units.units, units.calendar);
  }

  Found in_range(const Value& start, const Value& stop) const {
    const auto [first, last] = std::pair(interval_of(start), interval_of(stop));
    const bool is_closed = start.as<None>() == nullptr && stop.as<None>() == nullptr;
    if (is_periodic_ && is_closed) return eastwards(first.low, last.high);
    const bool is_backwards = is_closed && first.low > last.high;
    return found_at(contains(is_backwards ? LabelRange{last.low, first.high}
                                          : LabelRange{first.low, last.high}));
  }

  Found at(const Value& wanted, bool is_nearest) const {
    const auto interval = interval_of(wanted);
    if (is_nearest && values_->shape[0] > 0) {
      const auto apart =
          distance(static_cast<double>(scale_ ? interval.low : (interval.low + interval.high) / 2));
      return {evaluator_.integers(reduce("nanargmin", apart, {}))[0]};
    }
    const auto centre = static_cast<double>(interval.low + interval.high) / 2;
    auto found = found_at(
        is_periodic_ ? distance(centre) <= slack(std::abs(centre) + 360) : contains(interval),
        "; method='nearest' takes the closest");
    if (interval.is_one_label && found.stretches.size() == 1 &&
        found.stretches[0].stop.value() - found.stretches[0].start.value() == 1)
      return {found.stretches[0].start};
    return found;
  }

  NodePtr indices_of(const Found& found) const {
    if (found.index) return literal(Shape{*found.index}, {1});
    return found.indices ? found.indices
                         : slice_axis(iota(values_->shape[0]), 0, found.stretches[0]);
  }

 private:
  /// How far a stored label may be from the number that was meant.
  double slack(long double size) const {
    if (!is_inexact(values_->dtype) || !std::isfinite(size)) return 0;
    return static_cast<double>(std::abs(size)) *
           (values_->dtype == DType::float64 ? 1e-12 : FLT_EPSILON);
  }

  LabelRange interval_of(const Value& label) const {
    if (label.as<None>() != nullptr) return {};
    if (const auto* date = label.as<std::string>()) {
      if (!scale_)
        fail<ProgramError>("{} has no units of time, so it has no label '{}'", name_,
                           printable(*date));
      // Times count to the nearest microsecond.
      const auto period = scale_->period_of(*date);
      return {scale_->time_of(period.start - 500), scale_->time_of(period.end - 501),
              period.names_a_day};
    }
    const auto node = to_node(label);
    if (!node->shape.empty()) fail<ProgramError>("a label is one number, not {}", kind_name(label));
    if (scale_ && node->as<Constant>() != nullptr)
      fail<ProgramError>("{} has dates, so write them in quotes, as in '1991' or '1991-06-21'",
                         name_);
    const long double number = is_inexact(node->dtype)
                                   ? evaluator_.reals(node, "a label")[0]
                                   : static_cast<long double>(evaluator_.integers(node)[0]);
    if (std::isnan(number)) fail<ProgramError>("NaN is no label of {}", name_);
    const auto margin = scale_ ? 0 : slack(number);
    return {number - margin, number + margin};
  }

  Term contains(const LabelRange& interval) const {
    if (is_inexact(values_->dtype)) {
      const auto wide = values_.as(DType::float64);
      return (wide >= static_cast<double>(interval.low)) &
             (wide <= static_cast<double>(interval.high));
    }
    const auto whole = [](long double value) {
      return number(static_cast<ops::Integer>(std::clamp(value, -0x1p65L, 0x1p65L)));
    };
    return (values_ >= whole(std::ceil(interval.low))) &
           (values_ <= whole(std::floor(interval.high)));
  }

  Term distance(double to) const {
    const auto apart = values_.as(DType::float64) - to;
    return ufunc("abs", {is_periodic_ ? (apart + 180) % 360 - 180 : apart});
  }

  /// Of those that the mask keeps, if there are any.
  std::optional<Found> kept_by(const Term& mask) const {
    const auto length = values_->shape[0];
    if (length == 0) return std::nullopt;
    const auto numbers =
        evaluator_.integers(stack({reduce("count_nonzero", mask, {}), reduce("argmax", mask, {}),
                                   reduce("argmax", flip(mask, 0), {})},
                                  {3}, DType::int64));
    if (numbers[0] == 0) return std::nullopt;
    if (numbers[0] + numbers[1] + numbers[2] < length)
      return Found{.indices = flatnonzero(mask, evaluator_)};
    return Found{.stretches = {{numbers[1], length - numbers[2]}}};
  }

  [[noreturn]] void refuse(std::string_view advice = {}) const {
    if (values_->shape[0] == 0) fail<ProgramError>("{} is empty", name_);
    const auto ends = evaluator_.reals(
        stack({index(values_, {0}), index(values_, {-1})}, {2}, DType::float64), name_);
    const std::vector<long double> times(ends.begin(), ends.end());
    const auto texts =
        scale_ ? scale_->texts(times)
               : std::vector{fmt::format("{:g}", ends[0]), fmt::format("{:g}", ends[1])};
    fail<ProgramError>("{} has no such label: it runs from {} to {}{}", name_, texts[0], texts[1],
                       advice);
  }

  Found found_at(const Term& mask, std::string_view advice = {}) const {
    auto found = kept_by(mask);
    if (!found) refuse(advice);
    return *found;
  }

  /// An end that is less than the start lies beyond the seam, so 350 to 10 is -10 to 10.
  Found eastwards(long double west, long double east) const {
    if (west > east) west -= 360 * std::ceil((west - east) / 360);

    if (values_->shape[0] == 0) refuse();
    const auto ends = evaluator_.reals(
        stack({reduce("nanmin", values_, {}), reduce("nanmax", values_, {}), index(values_, {0})},
              {3}, DType::float64),
        name_);
    if (!std::isfinite(east - west) || (ends[0] >= west && ends[1] <= east))
      return found_at(contains({west, east}));
    // No column comes twice.
    east = std::min(east, west + 360 - 4 * slack(720) - 1e-9L);
    std::vector<Found> parts;
    const auto first = std::ceil((ends[0] - east) / 360 - 1e-6);
    bool has_turned = false;
    for (int further = 2; further >= 0; --further) {
      const auto turn = 360 * (first + further);
      const auto margin = turn == 0 ? 0 : slack(720);
      if (auto part = kept_by(contains({west + turn - margin, east + turn + margin}))) {
        parts.push_back(std::move(*part));
        has_turned |= turn != 0;
      }
    }
    if (parts.empty()) refuse();
    if (ends[2] > ends[0]) std::ranges::reverse(parts);
    Found all;
    std::vector<NodePtr> indices;
    for (const auto& part : parts) {
      indices.push_back(indices_of(part));
      std::ranges::copy(part.stretches, std::back_inserter(all.stretches));
    }
    if (all.stretches.size() < parts.size()) all = {.indices = concatenate(indices, 0)};
    if (has_turned) all.west = static_cast<double>(west) - slack(720);
    return all;
  }

  std::string name_;
  Term values_;
  bool is_periodic_;
  Evaluator& evaluator_;
  std::optional<TimeScale> scale_;
};

}  // namespace

Found look_up_labels(const Axis& axis, const Value& wanted, bool is_nearest, Evaluator& evaluator) {
  if (!axis.has_values())
    fail<ProgramError>("{} has no coordinate; isel selects by position", printable(axis.name));
  if (is_range(wanted) && wanted.items()->at(2).as<None>() == nullptr)
    fail<ProgramError>("a range of labels has no step; add .isel({}=slice(None, None, step))",
                       printable(axis.name));
  if (axis.texts) return look_up_texts(axis, wanted);
  const NumberLookup lookup(axis, evaluator);
  if (is_range(wanted)) return lookup.in_range(wanted.items()->at(0), wanted.items()->at(1));
  const auto* node = wanted.as<NodePtr>();
  if (node != nullptr && (*node)->dtype == DType::boolean &&
      (*node)->shape == axis.coordinate->shape)
    return {.indices = flatnonzero(*node, evaluator)};
  if (wanted.items() == nullptr && (node == nullptr || (*node)->shape.empty()))
    return lookup.at(wanted, is_nearest);
  std::vector<NodePtr> indices;
  for (const auto& item : unpack(wanted))
    indices.push_back(lookup.indices_of(lookup.at(item, is_nearest)));
  return {.indices = indices.empty() ? iota(0) : concatenate(indices, 0)};
}

}  // namespace headrace::fn
