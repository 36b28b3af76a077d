#include "scale.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cfloat>
#include <cmath>
#include <map>

namespace headrace::command {
namespace {

/// Evenly spaced samples of Matplotlib's viridis and magma, and of ColorBrewer's RdBu.
const std::map<std::string, std::vector<std::uint32_t>> colour_maps{
    {"viridis",
     {0x440154, 0x482475, 0x414487, 0x355f8d, 0x2a788e, 0x21918c, 0x22a884, 0x44bf70, 0x7ad151,
      0xbddf26, 0xfde725}},
    {"magma",
     {0x000004, 0x140e36, 0x3b0f70, 0x641a80, 0x8c2981, 0xb73779, 0xde4968, 0xf7705c, 0xfe9f6d,
      0xfecf92, 0xfcfdbf}},
    {"diverging",
     {0x053061, 0x2065ab, 0x4393c3, 0x90c4dd, 0xd1e5f0, 0xf7f6f6, 0xfddbc7, 0xf3a481, 0xd6604d,
      0xb1182b, 0x67001f}},
    {"gray", {0x000000, 0xffffff}}};

/// Multiples of 1, 2 or 5 times a power of ten, with the digits that tell them apart.
std::vector<std::pair<double, std::string>> round_numbers(double low, double high, int count,
                                                          double least_step) {
  const double rough = std::max(high / count - low / count, least_step);
  const double power = std::pow(10, std::floor(std::log10(rough)));
  const double step = power * (rough > 7 * power     ? 10
                               : rough > 3.2 * power ? 5
                               : rough > 1.4 * power ? 2
                                                     : 1);
  const double largest = std::max({std::abs(low), std::abs(high), step});
  const int digits = std::clamp(
      static_cast<int>(std::floor(std::log10(largest)) - std::floor(std::log10(step))) + 1, 6, 17);
  std::vector<std::pair<double, std::string>> numbers;
  for (int i = 0; i <= 2 * count; ++i) {
    const double value = (std::ceil(low / step - 1e-9) + i) * step + 0.0;
    if (!(value - 1e-9 * step <= high)) break;
    numbers.emplace_back(value, fmt::format("{:.{}g}", value, digits));
  }
  return numbers;
}

}  // namespace

const std::vector<std::string>& colour_map_names() {
  static const auto names = [] {
    std::vector<std::string> all(colour_maps.size());
    std::ranges::transform(colour_maps, all.begin(), [](const auto& entry) { return entry.first; });
    return all;
  }();
  return names;
}

std::vector<Tick> ticks_of(const Ruler& ruler, int count) {
  const auto [low, high] = std::minmax(ruler.first, ruler.last);
  std::vector<Tick> ticks;
  for (auto& [value, text] :
       round_numbers(low, high, std::max(count, 2), ruler.counts_indices ? 1 : 0))
    ticks.push_back({ruler.share_of(value), std::move(text)});
  return ticks;
}

Scale::Scale(const Overview& overview, const ScaleOptions& options)
    : logarithmic_(options.logarithmic) {
  std::vector<double> sorted;
  for (const double value : options.range.empty() ? overview.values : options.range) {
    if (std::isfinite(placed(value))) sorted.push_back(placed(value));
  }
  std::ranges::sort(sorted);
  auto outer = overview.down && options.range.empty() ? sorted.size() / 100 : 0;
  if (outer > 0 && sorted[outer] == sorted.rbegin()[outer]) outer = 0;  // A few spots, on nothing.
  if (!sorted.empty()) std::tie(low_, high_) = std::pair(sorted[outer], sorted.rbegin()[outer]);

  const double reach = std::max(-low_, high_);
  const bool diverges = overview.down && !logarithmic_ &&
                        (options.colours.empty() ? std::min(-low_, high_) > reach / 4
                                                 : options.colours == "diverging");
  if (diverges && options.range.empty()) std::tie(low_, high_) = std::pair(-reach, reach);
  const bool has_margin = !overview.down && options.range.empty();
  const double margin = low_ == high_ ? (low_ == 0 ? 1 : std::abs(low_) / 10)
                        : has_margin  ? high_ / 40 - low_ / 40
                                      : 0;
  low_ = std::max(low_ - margin, -DBL_MAX);
  high_ = std::min(high_ + margin, DBL_MAX);
  const bool is_centred = diverges && low_ == -high_;
  stops_ = colour_maps.at(!options.colours.empty() ? options.colours
                          : is_centred             ? "diverging"
                                                   : "viridis");
}

double Scale::placed(double value) const {
  return !logarithmic_ ? value : value > 0 ? std::log10(value) : std::nan("");
}

// Halves cannot overflow.
double Scale::share_of(double value) const {
  return std::clamp((placed(value) / 2 - low_ / 2) / (high_ / 2 - low_ / 2), 0.0, 1.0);
}

Colour Scale::colour_at(double share) const {
  if (std::isnan(share)) return {160, 160, 160};
  const double position = share * static_cast<double>(stops_.size() - 1);
  const auto stop = std::min(static_cast<std::size_t>(position), stops_.size() - 2);
  Colour colour{};
  for (int channel = 0; channel < 3; ++channel) {
    const auto level = [&](std::size_t at) { return (stops_[at] >> (16 - 8 * channel)) & 255U; };
    colour.at(channel) =
        std::lround(std::lerp(level(stop), level(stop + 1), position - static_cast<double>(stop)));
  }
  return colour;
}

std::vector<Tick> Scale::ticks(int count) const {
  count = std::max(count, 2);
  std::vector<Tick> ticks;
  const double decades = high_ - low_;
  if (!logarithmic_ || decades < 1) {
    const auto plain = [&](double end) { return logarithmic_ ? std::pow(10, end) : end; };
    for (auto& [value, text] : round_numbers(plain(low_), plain(high_), count, 0))
      ticks.push_back({share_of(value), std::move(text)});
    return ticks;
  }
  for (const auto& power : round_numbers(std::floor(low_), high_, count, 1)) {
    for (const double times : {1, 2, 5}) {
      const double value = times * std::pow(10, power.first);
      if ((times == 1 || 2 * decades < count) && placed(value) >= low_ && placed(value) <= high_)
        ticks.push_back({share_of(value), fmt::format("{:g}", value)});
    }
  }
  return ticks;
}

}  // namespace headrace::command
