#include "view/terminal.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <filesystem>

#include "view/plot.hpp"

namespace headrace::plotting {
namespace {

/// One letter, in two halves. The lower may lie outside the picture.
std::string patch(const Scale& scale, Ink ink, double upper, std::optional<double> lower) {
  if (ink == Ink::shades) {
    constexpr std::array shades{" ", "░", "▒", "▓", "█"};
    const double share = (upper + lower.value_or(upper)) / 2;
    return std::isnan(share) ? "·" : shades.at(std::min(4, static_cast<int>(share * 5)));
  }
  const auto code = [&](int layer, double share) {
    return fmt::format("\x1b[{};2;{}m", layer, fmt::join(scale.colour_at(share), ";"));
  };
  return code(38, upper) + (lower ? code(48, *lower) : "") + "▀\x1b[0m";
}

std::vector<std::string> image_rows(const Overview& overview, const Scale& scale, Ink ink) {
  const auto extent = overview.extent;
  std::vector<std::string> rows((extent.height + 1) / 2);
  for (int y = 0; y < extent.height; y += 2) {
    for (int x = 0; x < extent.width; ++x) {
      rows[y / 2] +=
          patch(scale, ink, share_at(overview, scale, x, y),
                y + 1 < extent.height ? std::optional(share_at(overview, scale, x, y + 1))
                                      : std::nullopt);
    }
  }
  return rows;
}

std::string in_colour(const std::string& text, std::size_t line) {
  return fmt::format("\x1b[38;2;{}m{}\x1b[0m", fmt::join(line_colour(line), ";"), text);
}

/// In Braille, whose letters count up by their dots. Each has the colour of its last line.
std::vector<std::string> line_rows(const Overview& overview, const Scale& scale, bool has_colours) {
  constexpr std::array<std::array<char32_t, 4>, 2> dots{{{1, 2, 4, 64}, {8, 16, 32, 128}}};
  using Letter = std::pair<char32_t, std::size_t>;
  std::vector letters(overview.extent.height / 4,
                      std::vector(overview.extent.width / 2, Letter(U'⠀', 0)));
  for (std::size_t line = 0; line < overview.lines.size(); ++line) {
    const auto strokes = strokes_of(overview.lines[line], overview.extent, scale);
    for (std::size_t x = 0; x < strokes.size(); ++x) {
      for (int y = strokes[x].top; y <= strokes[x].bottom; ++y) {
        auto& letter = letters[y / 4][x / 2];
        letter = {letter.first | dots.at(x % 2).at(y % 4), line};
      }
    }
  }
  std::vector<std::string> rows;
  for (const auto& row : letters) {
    auto& text = rows.emplace_back();
    for (const auto& [letter, line] : row) {
      const auto plain = std::filesystem::path(std::u32string{letter}).string();
      text += has_colours && letter != U'⠀' ? in_colour(plain, line) : plain;
    }
  }
  return rows;
}

/// Each starts where it points. One that has no room is left out.
std::string tick_line(const std::vector<Tick>& ticks, int columns) {
  std::string line;
  for (const auto& tick : ticks) {
    const auto at = static_cast<std::size_t>(std::min(tick.share * columns, columns - 1.0));
    if (at >= line.size()) line.append(at - line.size(), ' ').append("^" + tick.text + " ");
  }
  return line;
}

}  // namespace

Extent room_in(Extent letters, bool is_image) {
  const int columns = std::max(8, letters.width - 20);
  const int rows = std::max(3, letters.height - 7);
  return is_image ? Extent{columns, 2 * rows} : Extent{2 * columns, 4 * std::min(rows, 20)};
}

std::string text_of(const Overview& overview, const Scale& scale, Ink ink) {
  const bool has_legend = overview.lines.size() > 1;
  const bool has_colours = has_legend && ink == Ink::colours;
  const auto rows =
      overview.down ? image_rows(overview, scale, ink) : line_rows(overview, scale, has_colours);
  const int height = static_cast<int>(rows.size());
  const int columns = overview.extent.width / (overview.down ? 1 : 2);
  const auto side = side_ticks(overview, scale, height / 4);
  std::vector<std::string> beside(height);
  for (const auto& tick : side)
    beside[std::min(height - 1, static_cast<int>(tick.share * height))] = tick.text;

  std::string text =
      overview.title +
      (overview.units.empty() ? "" : (overview.title.empty() ? "in " : ", in ") + overview.units) +
      '\n';
  for (std::size_t i = 0; has_legend && i < overview.lines.size(); ++i)
    text += fmt::format("{} {}{}", has_colours ? in_colour("━━", i) : "──", overview.lines[i].name,
                        i + 1 < overview.lines.size() ? "  " : "\n");
  const auto add = [&](const std::string& left, const std::string& row) {
    text += fmt::format("{:>{}} {}\n", left, std::max(1, longest_of(side)), row);
  };
  if (overview.down && !overview.down->label.empty()) text += overview.down->label + '\n';
  for (int row = 0; row < height; ++row) add(beside[row], rows[row]);
  add("", tick_line(overview.across.ticks(columns / 14), columns));
  if (!overview.across.label.empty()) add("", overview.across.label);
  if (!overview.down) return text;
  std::string bar;
  for (int x = 0; x < columns; ++x)
    bar += patch(scale, ink, (x + 0.5) / columns, (x + 0.5) / columns);
  add("", bar);
  add("", tick_line(scale.ticks(columns / 12), columns));
  return text;
}

}  // namespace headrace::plotting
