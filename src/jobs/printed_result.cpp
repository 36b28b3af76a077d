#include "jobs/printed_result.hpp"
#include "core/errors.hpp"

#include <fmt/ranges.h>

#include <cmath>
#include <numeric>
#include <utility>

#include "core/cf/time_scale.hpp"
#include "core/overloaded.hpp"
#include "engine/access.hpp"
#include "graph/units.hpp"
#include "io/formats/results/text_cell.hpp"
#include "jobs/json.hpp"

namespace headrace::jobs {
namespace {

constexpr std::int64_t most_in_text = 1000;
constexpr std::int64_t most_in_json = 10000;
/// How many elements an abridged axis shows at each end.
constexpr std::int64_t edge = 3;

std::int64_t product(const Shape& shape) {
  return std::accumulate(shape.begin(), shape.end(), std::int64_t{1}, std::multiplies<>());
}

/// What printing must walk: an empty array still has brackets for its other axes.
std::int64_t extent_in_print(Shape shape) {
  shape.erase(std::ranges::find(shape, 0), shape.end());
  return product(shape);
}

template <class T, class Number>
std::vector<Number> widened(const Array& array) {
  std::vector<std::conditional_t<std::is_same_v<T, bool>, std::uint8_t, T>> values(array.size());
  Engine({.device = "cpu", .host_memory_bytes = 16 << 20, .threads = 1})
      .run({Output(array.astype(dtype_of<T>()), std::as_writable_bytes(std::span(values)))});
  std::vector<Number> numbers;
  numbers.reserve(values.size());
  for (const auto value : values) numbers.emplace_back(static_cast<T>(value));
  return numbers;
}

/// The fewest digits that give back the same value in its own precision.
std::string real_text(double value, DType dtype) {
  if (std::isnan(value)) return "nan";
  if (dtype == DType::float16) return fmt::format("{:.5g}", value);
  const bool single = dtype == DType::float32 || dtype == DType::complex64;
  return single ? fmt::format("{}", static_cast<float>(value)) : fmt::format("{}", value);
}

template <class T>
std::string number_text(T value, DType dtype) {
  if constexpr (std::is_same_v<T, bool>) {
    return value ? "True" : "False";
  } else if constexpr (std::is_integral_v<T>) {
    return std::to_string(value);
  } else if constexpr (std::is_same_v<T, double>) {
    const auto text = real_text(value, dtype);
    return text.find_first_of(".en") == std::string::npos ? text + ".0" : text;
  } else {
    const auto imaginary = real_text(value.imag(), dtype);
    return fmt::format("{}{}{}j", real_text(value.real(), dtype), imaginary[0] == '-' ? "" : "+",
                       imaginary);
  }
}

/// Lays cells out as NumPy does.
class Layout {
 public:
  Layout(const Shape& full, const Shape& shown, std::vector<std::string> cells, std::size_t indent)
      : full_(full), visible_(shown), cells_(std::move(cells)), indent_(indent) {
    for (const auto& cell : cells_) width_ = std::max(width_, cell.size());
  }

  std::string text(std::size_t axis = 0) {
    if (axis == visible_.size()) return fmt::format("{:>{}}", cells_[next_++], width_);
    const bool last = axis + 1 == visible_.size();
    const auto margin = indent_ + axis + 1;
    const auto new_line =
        "," + std::string(last ? 1 : visible_.size() - axis - 1, '\n') + std::string(margin, ' ');
    const auto in_a_line = static_cast<std::int64_t>(
        std::max<std::size_t>(2 * edge, (100 - std::min<std::size_t>(margin, 100)) / (width_ + 2)));
    std::string result = "[";
    for (std::int64_t i = 0; i < visible_[axis]; ++i) {
      const auto separator = last && i % in_a_line != 0 ? ", " : new_line;
      if (i > 0) result += separator;
      if (i == edge && visible_[axis] < full_[axis]) result += "..." + separator;
      result += text(axis + 1);
    }
    return result + "]";
  }

 private:
  const Shape& full_;
  const Shape& visible_;
  std::vector<std::string> cells_;
  std::size_t indent_;
  std::size_t width_ = 1;
  std::size_t next_ = 0;
};

}  // namespace

PrintedResult::PrintedResult(Program::Result result, Form form) : result_(std::move(result)) {
  if (!std::holds_alternative<Array>(result_.value)) return;
  visible_ = array().shape();
  corners_ = {array()};
  if (extent_in_print(visible_) <= (form == Form::json ? most_in_json : most_in_text)) return;
  if (form == Form::json) {
    fail<ProgramError>("{} has the shape {}, and --json gives at most {} elements; store it {}",
                       printable(name()), to_string(visible_), most_in_json,
                       front_end() == FrontEnd::command
                           ? fmt::format("with -o {}=FILE", printable(name()))
                           : "as an output");
  }
  for (auto& extent : visible_) extent = std::min(extent, 2 * edge);
  if (extent_in_print(visible_) > most_in_json) corners_.clear();
  std::vector<Index> index;
  for (std::size_t axis = 0; axis < visible_.size(); ++axis) {
    index.assign(axis + 1, Slice{});
    if (visible_[axis] == array().shape()[axis]) continue;
    for (const auto& corner : std::exchange(corners_, {})) {
      for (const auto& end : {Slice{.stop = edge}, Slice{.start = -edge}}) {
        index.back() = end;
        corners_.push_back(corner.index(index));
      }
    }
  }
}

void PrintedResult::request(std::vector<Output>& outputs) {
  for (const auto& corner : corners_)
    outputs.emplace_back(corner, memory_.emplace_back(corner.nbytes()));
}

void PrintedResult::collect() {
  if (corners_.empty()) return;
  const auto name = to_string(array().dtype());
  const auto widen = name == "bool"              ? widened<bool, Number>
                     : name.starts_with("int")   ? widened<std::int64_t, Number>
                     : name.starts_with("uint")  ? widened<std::uint64_t, Number>
                     : name.starts_with("float") ? widened<double, Number>
                                                 : widened<std::complex<double>, Number>;
  std::vector<std::vector<Number>> corners;
  for (std::size_t i = 0; i < corners_.size(); ++i)
    corners.push_back(widen(borrow(memory_[i], array().dtype(), corners_[i].shape())));

  // C order within the whole is C order within each corner, so each only needs a cursor.
  std::vector<std::size_t> next(corners.size());
  for (std::int64_t flat = 0; flat < product(visible_); ++flat) {
    std::size_t corner = 0;
    auto pitch = product(visible_);
    for (std::size_t axis = 0; axis < visible_.size(); ++axis) {
      pitch /= visible_[axis];
      if (visible_[axis] < array().shape()[axis])
        corner = 2 * corner + (flat / pitch % visible_[axis] >= edge ? 1 : 0);
    }
    numbers_.push_back(corners[corner][next[corner]++]);
  }
}

std::vector<std::string> PrintedResult::dates() const {
  const auto [units, calendar] = graph::units_of(*node_of(array()));
  if (!is_time_units(units)) return {};
  std::vector<long double> times;
  for (const auto& number : numbers_) {
    times.push_back(std::visit(Overloaded{[](std::complex<double>) -> long double { return NAN; },
                                          [](auto real) { return static_cast<long double>(real); }},
                               number));
  }
  try {
    return TimeScale(units, calendar).texts(times);
  } catch (const InputError&) {
    return {};
  }
}

std::vector<std::string> PrintedResult::texts() const {
  auto all = dates();
  const DType dtype = array().dtype();
  for (auto i = all.size(); i < numbers_.size(); ++i)
    all.push_back(std::visit([&](auto value) { return number_text(value, dtype); }, numbers_[i]));
  return all;
}

Cells PrintedResult::cells() const {
  if (const auto* words = std::get_if<std::string>(&result_.value))
    return {{name(), io::text_cell(*words)}};
  Cells all;
  if (array().size() > most_in_text) return all;
  for (auto& text : texts()) {
    const auto index = fmt::format("[{}]", fmt::join(unravel(std::ssize(all), visible_), "]["));
    all.emplace_back(name() + (visible_.empty() ? "" : index), std::move(text));
  }
  return all;
}

std::string PrintedResult::text() const {
  const auto label = printable(name()) + " = ";
  if (const auto* words = std::get_if<std::string>(&result_.value))
    return label + printable(*words);
  const DType dtype = array().dtype();
  const auto note = visible_ == array().shape()
                        ? ""
                        : fmt::format("  # {} {}", to_string(dtype), to_string(array().shape()));
  if (corners_.empty()) return label + "..." + note;
  return label + Layout(array().shape(), visible_, texts(), label.size()).text() + note;
}

Json PrintedResult::json() const {
  if (const auto* words = std::get_if<std::string>(&result_.value)) return *words;
  auto next = [this, i = std::size_t{0}]() mutable {
    return std::visit([](auto value) { return item_json(value); }, numbers_[i++]);
  };
  return nested(visible_, next);
}

}  // namespace headrace::jobs
