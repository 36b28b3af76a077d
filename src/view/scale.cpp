#include "view/scale.hpp"

#include <algorithm>
#include <cfloat>
#include <cmath>
#include <map>

namespace headrace::plotting {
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

}  // namespace

const std::vector<std::string>& colour_map_names() {
  static const auto names = [] {
    std::vector<std::string> all(colour_maps.size());
    std::ranges::transform(colour_maps, all.begin(), [](const auto& entry) { return entry.first; });
    return all;
  }();
  return names;
}

Colour line_colour(std::size_t number) {
  constexpr std::array<Colour, most_lines> colours{{{31, 90, 166},
                                                    {230, 120, 20},
                                                    {44, 150, 44},
                                                    {204, 39, 40},
                                                    {138, 93, 179},
                                                    {130, 80, 65},
                                                    {217, 109, 184},
                                                    {110, 110, 110},
                                                    {165, 165, 30},
                                                    {23, 170, 190}}};
  return colours.at(number);
}

Scale::Scale(const Overview& overview, const ViewOptions& options)
    : Ruler{.end = 0, .is_logarithmic = options.log} {
  std::vector<double> sorted;
  for (const double value : options.range.empty() ? overview.values : options.range) {
    if (std::isfinite(placed(value))) sorted.push_back(placed(value));
  }
  std::ranges::sort(sorted);
  auto outer = overview.down && options.range.empty() ? sorted.size() / 100 : 0;
  if (outer > 0 && sorted[outer] == sorted.rbegin()[outer]) outer = 0;  // A few spots, on nothing.
  if (!sorted.empty()) {
    start = sorted[options.reduce == "min" ? 0 : outer];
    end = sorted.rbegin()[options.reduce == "max" ? 0 : outer];
  }

  const double reach = std::max(-start, end);
  const bool diverges =
      overview.down && !is_logarithmic &&
      (options.colors.empty() ? std::min(-start, end) > reach / 4 : options.colors == "diverging");
  if (diverges && options.range.empty()) std::tie(start, end) = std::pair(-reach, reach);
  const bool has_margin = !overview.down && options.range.empty();
  const double margin = start == end ? (start == 0 ? 1 : std::abs(start) / 10)
                        : has_margin ? end / 40 - start / 40
                                     : 0;
  start = std::max(start - margin, -DBL_MAX);
  end = std::min(end + margin, DBL_MAX);
  const bool is_centred = diverges && start == -end;
  stops_ = colour_maps.at(!options.colors.empty() ? options.colors
                          : is_centred            ? "diverging"
                                                  : "viridis");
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

}  // namespace headrace::plotting
