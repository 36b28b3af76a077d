// SciPy's find_peaks. Which peaks stay depends on those before and after them without a bound, so
// the signal is computed ahead, and the host goes along it.
#include <cmath>

#include "functions/registry/function.hpp"
#include "functions/signal/terrain.hpp"

namespace headrace::fn {
namespace {

constexpr std::int64_t peaks_room_bytes = 16 * MiB;

/// The least and the greatest that a property may be. Each is a number, or one for each sample.
class Allowed {
 public:
  Allowed(Args args, std::string_view name) : is_given(args[name].as<None>() == nullptr) {
    const auto& value = args[name];
    const auto* array = value.as<NodePtr>();
    const bool is_pair =
        value.items() != nullptr || (array != nullptr && (*array)->shape == Shape{2});
    const auto ends = is_pair ? unpack(value) : std::vector<Value>{value, {}};
    if (ends.size() != 2)
      fail<ProgramError>("{} is a least value, or a pair of the least and the greatest", name);
    for (const std::size_t end : {0, 1}) {
      if (ends[end].as<None>() != nullptr) continue;
      const auto node = to_node(ends[end]);
      if (!node->shape.empty() && node->shape != args.node("x")->shape)
        fail<ProgramError>("an array for {} needs the shape of x, not {}", name,
                           to_string(node->shape));
      if (args.evaluator().estimates()) continue;
      if (node->shape.empty()) {
        numbers_.at(end) = to_real(ends[end]);
      } else {
        arrays_.at(end).emplace(Spill{nullptr, args.evaluator().store(cast(node, DType::float64))},
                                0);
      }
    }
  }

  /// Whether all from `low` to `high` is, for the peak at this index.
  bool admits(std::int64_t peak, double low, double high) {
    const auto& [least, greatest] = numbers_;
    return (arrays_[0] ? arrays_[0]->get(peak) <= low : !least || *least <= low) &&
           (arrays_[1] ? high <= arrays_[1]->get(peak) : !greatest || high <= *greatest);
  }
  bool admits(std::int64_t peak, double value) { return !is_given || admits(peak, value, value); }

  bool is_given;

 private:
  std::array<std::optional<double>, 2> numbers_;
  std::array<std::optional<Paged<double>>, 2> arrays_;
};

struct Conditions {
  explicit Conditions(Args args)
      : plateau(args, "plateau_size"),
        height(args, "height"),
        threshold(args, "threshold"),
        prominence(args, "prominence"),
        width(args, "width"),
        rel_height(args.real("rel_height")) {
    const auto whole = [&](std::string_view name, double least) -> std::optional<std::int64_t> {
      const auto given = args.optional(name, to_real);
      if (given && !(*given > least - 1 && *given >= 1))
        fail<ProgramError>("{} cannot be {}", name, *given);
      return given ? std::optional(std::llround(std::ceil(std::min(*given, 0x1p60))))
                   : std::nullopt;
    };
    distance = whole("distance", 1).value_or(1);
    reach = whole("wlen", 2).value_or(std::int64_t{1} << 60) / 2;
    if (!(rel_height >= 0)) fail<ProgramError>("rel_height cannot be {}", rel_height);
  }

  bool needs_bases() const { return prominence.is_given || width.is_given; }

  /// In SciPy's order.
  std::vector<std::string> properties() const {
    std::vector<std::string> names;
    if (plateau.is_given) names.insert(names.end(), {"plateau_sizes", "left_edges", "right_edges"});
    if (height.is_given) names.emplace_back("peak_heights");
    if (threshold.is_given) names.insert(names.end(), {"left_thresholds", "right_thresholds"});
    if (needs_bases()) names.insert(names.end(), {"prominences", "left_bases", "right_bases"});
    if (width.is_given)
      names.insert(names.end(), {"widths", "width_heights", "left_ips", "right_ips"});
    return names;
  }

  Allowed plateau;
  Allowed height;
  Allowed threshold;
  Allowed prominence;
  Allowed width;
  double rel_height;
  std::int64_t distance = 1;
  std::int64_t reach = 0;  ///< How far from its peak a base may lie.
};

/// Takes peaks from left to right, and keeps those that have no higher kept one nearer than a
/// distance. Only those that are the highest so far can stay, so it needs no sorting.
class Thinning {
 public:
  Thinning(Blank list, std::int64_t distance) : list_(std::move(list), 0), distance_(distance) {}

  void add(std::int64_t peak, double height) {
    if (distance_ <= 2) {  // No two peaks are nearer.
      list_.set(kept_++, peak);
      return;
    }
    if (end_ > kept_ && peak - last_ >= distance_) settle();
    if (peak < free_from_ || (end_ > kept_ && height < highest_)) return;
    list_.set(end_++, last_ = peak);
    highest_ = height;
  }

  NodePtr finish() {
    if (end_ > kept_) settle();
    return slice_axis(list_.finish(), 0, {0, kept_});
  }

 private:
  /// The undecided rise from one to the next, so the last stays and decides on those before it.
  void settle() {
    auto first = end_ - 1;
    for (auto i = first - 1, latest = last_; i >= kept_; --i) {
      if (const auto peak = list_.get(i); latest - peak >= distance_)
        list_.set(--first, latest = peak);
    }
    for (; first < end_; ++first) list_.set(kept_++, list_.get(first));
    end_ = kept_;
    free_from_ = last_ + distance_;
  }

  Paged<std::int64_t> list_;
  std::int64_t distance_;
  std::int64_t kept_ = 0;  ///< The undecided follow these, up to `end_`.
  std::int64_t end_ = 0;
  std::int64_t last_ = 0;
  double highest_ = 0;
  std::int64_t free_from_ = 0;
};

/// The peaks that meet the conditions which need no bases.
template <class T>
NodePtr summits(const NodePtr& x, Conditions& wanted, Evaluator& evaluator) {
  const auto length = x->shape[0];
  Thinning thinning(Blank{evaluator.spill(DType::int64, length / 2, x)}, wanted.distance);
  Paged<T> samples({nullptr, x}, 0);
  struct Plateau {
    std::int64_t first;
    std::int64_t last;
    T height;
  };
  constexpr std::int64_t piece = 1 << 15;
  std::vector<T> values(piece);
  std::vector<Plateau> found(piece / 2 + 2);
  T previous = NAN;
  std::int64_t risen_at = -1;  // Unless the signal has fallen since.
  for (std::int64_t start = 0; start < length; start += piece) {
    evaluator.check_stop();
    values.resize(std::min(piece, length - start));
    read_flat(*x, start, std::as_writable_bytes(std::span(values)));
    // Noise would make a branch go either way, so there is none.
    std::size_t count = 0;
    for (auto i = start; const T value : values) {
      found[count] = {risen_at, i - 1, previous};
      count += static_cast<std::size_t>(value < previous) & static_cast<std::size_t>(risen_at >= 0);
      const std::int64_t rises = value > previous;
      const std::int64_t stays = value == previous;
      risen_at = (-rises & (i + 1)) + (-stays & (risen_at + 1)) - 1;
      previous = value;
      ++i;
    }
    for (const auto& [first, last, height] : std::span(found).first(count)) {
      const auto peak = (first + last) / 2;
      if (!wanted.plateau.admits(peak, static_cast<double>(last - first + 1)) ||
          !wanted.height.admits(peak, height))
        continue;
      if (wanted.threshold.is_given) {
        const double left = double{height} - samples.get(peak - 1);
        const double right = double{height} - samples.get(peak + 1);
        if (!wanted.threshold.admits(peak, std::min(left, right), std::max(left, right))) continue;
      }
      thinning.add(peak, height);
    }
  }
  return thinning.finish();
}

/// Gives a peak's index and then its properties, or nothing if it fails a condition.
template <class T>
class Surveyor {
 public:
  Surveyor(const NodePtr& x, Conditions& wanted, Evaluator& evaluator)
      : length_(x->shape[0]), wanted_(wanted), samples_({nullptr, x}, 0) {
    if (wanted.needs_bases()) terrain_.emplace(x, evaluator.make_room(peaks_room_bytes), evaluator);
  }

  std::span<const double> row_of(std::int64_t peak) {
    row_.clear();
    const double height = samples_.get(peak);
    add(peak);
    if (wanted_.plateau.is_given) {
      auto first = peak;
      auto last = peak;
      while (samples_.get(first - 1) == height) --first;
      while (samples_.get(last + 1) == height) ++last;
      add(last - first + 1, first, last);
    }
    if (wanted_.height.is_given) add(height);
    if (wanted_.threshold.is_given)
      add(height - samples_.get(peak - 1), height - samples_.get(peak + 1));
    if (!terrain_) return row_;
    const auto left = terrain_->base(peak, std::max<std::int64_t>(0, peak - wanted_.reach));
    // The other side can only lower it.
    if (!wanted_.prominence.admits(peak, height - terrain_->at(left), -INFINITY)) return {};
    const auto right = terrain_->base(peak, std::min(length_ - 1, peak + wanted_.reach));
    const double prominence = height - std::max(terrain_->at(left), terrain_->at(right));
    if (!wanted_.prominence.admits(peak, prominence)) return {};
    add(prominence, left, right);
    if (!wanted_.width.is_given) return row_;
    const double level = height - prominence * wanted_.rel_height;
    const double from = terrain_->crossing(peak, left, level);
    const double to = terrain_->crossing(peak, right, level);
    if (!wanted_.width.admits(peak, to - from)) return {};
    add(to - from, level, from, to);
    return row_;
  }

 private:
  template <class... Numbers>
  void add(Numbers... numbers) {
    (row_.push_back(static_cast<double>(numbers)), ...);
  }

  std::int64_t length_;
  Conditions& wanted_;
  Paged<T> samples_;
  std::optional<Terrain<T>> terrain_;
  std::vector<double> row_;
};

/// The peaks, and then each property.
template <class T>
std::vector<NodePtr> peak_columns(const NodePtr& signal, Conditions& wanted, Evaluator& evaluator) {
  const auto x = evaluator.store(cast(signal, dtype_of<T>()));
  const auto peaks = summits<T>(x, wanted, evaluator);
  std::vector<NodePtr> columns(1 + wanted.properties().size(), peaks);
  if (columns.size() == 1 || peaks->shape[0] == 0) return columns;
  Paged<std::int64_t> list({nullptr, under_views(peaks).first}, 0);
  std::deque<Paged<double>> table;
  while (table.size() < columns.size())
    table.emplace_back(Blank{evaluator.spill(DType::float64, peaks->shape[0], x)}, 0);
  Surveyor<T> surveyor(x, wanted, evaluator);
  std::int64_t count = 0;
  for (std::int64_t i = 0; i < peaks->shape[0]; ++i) {
    if (i % 4096 == 0) evaluator.check_stop();
    const auto row = surveyor.row_of(list.get(i));
    for (std::size_t column = 0; column < row.size(); ++column)
      table[column].set(count, row[column]);
    count += row.empty() ? 0 : 1;
  }
  for (std::size_t i = 0; i < columns.size(); ++i)
    columns[i] = slice_axis(table[i].finish(), 0, {0, count});
  return columns;
}

Value call_find_peaks(Args args) {
  const auto x = without_labels(args.node("x"));
  if (x->shape.size() != 1 || is_complex(x->dtype))
    fail<ProgramError>("find_peaks takes real numbers along one axis, not {} of shape {}",
                       to_string(x->dtype), to_string(x->shape));
  auto& evaluator = args.evaluator();
  Conditions wanted(args);
  const auto names = wanted.properties();
  std::vector<NodePtr> columns(1 + names.size(), iota(0));
  if (x->shape[0] > 2 && evaluator.estimates()) {
    std::ranges::fill(columns,
                      only_for_explaining(cast(slice_axis(x, 0, {1, -1, 2}), DType::int64)));
  } else if (x->shape[0] > 2) {
    const bool is_single = x->dtype == DType::float32 || width(x->dtype) <= 2;
    columns = (is_single ? peak_columns<float> : peak_columns<double>)(x, wanted, evaluator);
  }
  std::vector<Value> properties;
  for (const auto& name : names) {
    const bool is_index =
        name.ends_with("sizes") || name.ends_with("edges") || name.ends_with("bases");
    properties.push_back(
        {cast(columns[1 + properties.size()], is_index ? DType::int64 : DType::float64)});
  }
  auto table = list_of(std::move(properties));
  std::get<Sequence>(table.held).fields = names;
  return tuple_of({{cast(columns[0], DType::int64)}, table});
}

// NOLINTNEXTLINE(modernize-avoid-c-arrays): the table decides the length.
constexpr Function peak_rows[] = {
    {"signal.find_peaks",
     "x, height=None, threshold=None, distance=None, prominence=None, width=None, wlen=None, "
     "rel_height=0.5, plateau_size=None -> any",
     "The indices of the local maxima that meet some conditions, and a table of their properties",
     call_find_peaks},
};

}  // namespace

std::span<const Function> peak_functions() { return peak_rows; }

}  // namespace headrace::fn
