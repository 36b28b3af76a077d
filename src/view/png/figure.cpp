#include "view/png/canvas.hpp"

#include <algorithm>

#include "view/plot.hpp"

namespace headrace::plotting {
namespace {

constexpr Colour black{0, 0, 0};
constexpr int gap = 8;
constexpr int tick_length = 4;
constexpr int bar_width = 16;
constexpr int key_width = 20;
constexpr int least_text_width = 320;
constexpr int line_height = Canvas::letter_height + 2;

int widest_of(const std::vector<Tick>& ticks) {
  int widest = 0;
  for (const auto& tick : ticks) widest = std::max(widest, width_of(tick.text));
  return widest;
}

/// Breaks text at spaces, or within a word that is too wide by itself.
std::vector<std::string> wrapped(const std::string& text, int width) {
  constexpr std::size_t most_rows = 20;
  std::vector<std::string> rows;
  std::string row;
  for (const char byte : text) {
    const bool starts_a_letter = (byte & 0xc0) != 0x80;
    if (starts_a_letter && width_of(row) + Canvas::letter_height > width) {
      const auto end =
          row.rfind(' ') == std::string::npos || byte == ' ' ? row.size() : row.rfind(' ') + 1;
      rows.push_back(row.substr(0, end));
      row = rows.size() < most_rows ? row.substr(end) : "...";
      if (rows.size() == most_rows) break;
    }
    if (byte != ' ' || !row.empty()) row += byte;
  }
  if (!row.empty()) rows.push_back(row);
  return rows;
}

/// Text that is laid out from the top down, before the canvas's size is known.
struct Lettering {
  struct Row {
    int x;
    int y;
    std::string text;
    std::optional<Colour> key{};  ///< A stroke of this goes before it.
  };

  /// Returns where the next row may start.
  int add(int x, int y, const std::string& text, int width) {
    for (auto& row : wrapped(text, width))
      rows.push_back({x, std::exchange(y, y + line_height), std::move(row)});
    return y;
  }

  int add_legend(int left, int y, const std::vector<Line>& lines, int width) {
    int x = left;
    int below = y;
    for (std::size_t i = 0; i < lines.size(); ++i) {
      const int needed = key_width + gap + width_of(lines[i].name) + Canvas::letter_height;
      if (x > left && x + needed > left + width) std::tie(x, y) = std::pair(left, below);
      rows.push_back({x + key_width + gap, y, {}, line_colour(i)});
      below = std::max({below, y + line_height,
                        add(x + key_width + gap, y, lines[i].name, width - key_width - gap)});
      x += needed;
    }
    return below;
  }

  void draw(Canvas& canvas) const {
    for (const auto& row : rows) {
      if (row.key)
        canvas.fill(row.x - gap - key_width, row.y + Canvas::letter_height / 2, {key_width, 2},
                    *row.key);
      canvas.write(row.x, row.y, row.text);
    }
  }

  std::vector<Row> rows;
};

struct Frame {
  int x = 0;
  int y = 0;
  Extent extent;

  int row_at(double share) const {
    return y + std::min(extent.height - 1, static_cast<int>(share * extent.height));
  }
  void outline(Canvas& canvas) const {
    canvas.fill(x - 1, y - 1, {extent.width + 2, extent.height + 2}, black);
    canvas.fill(x, y, extent, {255, 255, 255});
  }
};

void draw_line(Canvas& canvas, const Frame& frame, const std::vector<Stroke>& strokes,
               Colour colour) {
  const auto is_drawn = [&](int x) {
    return x >= 0 && x < frame.extent.width && strokes[x].top <= strokes[x].bottom;
  };
  for (int x = 0; x < frame.extent.width; ++x) {
    if (!is_drawn(x)) continue;
    const int more = is_drawn(x - 1) || is_drawn(x + 1) ? 0 : 1;  // A lone point would hardly show.
    canvas.fill(frame.x + x - more, frame.y + strokes[x].top - more,
                {1 + 2 * more, strokes[x].bottom - strokes[x].top + 1 + 2 * more}, colour);
  }
}

void draw_plot(Canvas& canvas, const Frame& frame, const Overview& overview, const Scale& scale) {
  frame.outline(canvas);
  for (int y = 0; overview.down && y < frame.extent.height; ++y) {
    for (int x = 0; x < frame.extent.width; ++x)
      canvas.fill(frame.x + x, frame.y + y, {1, 1},
                  scale.colour_at(share_at(overview, scale, x, y)));
  }
  for (std::size_t i = 0; i < overview.lines.size(); ++i)
    draw_line(canvas, frame, strokes_of(overview.lines[i], frame.extent, scale), line_colour(i));
}

void draw_bar(Canvas& canvas, const Frame& bar, const Scale& scale,
              const std::vector<Tick>& ticks) {
  bar.outline(canvas);
  for (int y = 0; y < bar.extent.height; ++y)
    canvas.fill(bar.x, bar.y + y, {bar_width, 1},
                scale.colour_at(1 - (y + 0.5) / bar.extent.height));
  for (const auto& tick : ticks) {
    const int y = bar.row_at(1 - tick.share);
    canvas.fill(bar.x + bar_width, y, {tick_length + 1, 1}, black);
    canvas.write(bar.x + bar_width + gap, y - Canvas::letter_height / 2, tick.text);
  }
}

}  // namespace

std::string png_of(const Overview& overview, const Scale& scale) {
  const auto extent = overview.extent;
  const auto side = side_ticks(overview, scale, extent.height / 60);
  const auto levels = scale.ticks(extent.height / 60);
  const auto below = overview.across.ticks(extent.width / (overview.across.dates ? 130 : 100));
  const auto& side_label = overview.down ? overview.down->label : overview.units;
  const auto& bar_label = overview.down ? overview.units : std::string();

  const int left = std::max(widest_of(side) + gap, widest_of(below) / 2) + gap;
  const int bar_left = left + extent.width + 2 * gap;
  const int bar_room = std::max(bar_width + gap + widest_of(levels),
                                std::min(width_of(bar_label) + Canvas::letter_height, 160));
  const int right =
      std::max({overview.down ? bar_left + bar_room : 0, left + extent.width + widest_of(below) / 2,
                left + std::min(least_text_width,
                                width_of(overview.title + side_label + overview.across.label) +
                                    Canvas::letter_height),
                overview.lines.size() > 1 ? left + least_text_width : 0});
  Lettering lettering;
  int top = lettering.add(left, gap, overview.title, right - left);
  if (overview.lines.size() > 1)
    top = lettering.add_legend(left, top, overview.lines, right - left);
  top = gap +
        std::max(lettering.add(gap, top, side_label, (bar_label.empty() ? right : bar_left) - gap),
                 lettering.add(bar_left, top, bar_label, bar_room));
  const Frame plot{left, top, extent};
  const Frame bar{bar_left, top, {bar_width, extent.height}};
  const int bottom = top + extent.height + gap;
  const int label_left =
      left +
      std::max(0, extent.width - width_of(overview.across.label) - Canvas::letter_height) / 2;
  Canvas canvas({right + gap, lettering.add(label_left, bottom + line_height, overview.across.label,
                                            right - label_left) +
                                  gap / 2});

  lettering.draw(canvas);
  draw_plot(canvas, plot, overview, scale);
  if (overview.down) draw_bar(canvas, bar, scale, levels);
  for (const auto& tick : side) {
    const int y = plot.row_at(tick.share);
    canvas.fill(plot.x - tick_length - 1, y, {tick_length, 1}, black);
    canvas.write(plot.x - gap - width_of(tick.text), y - Canvas::letter_height / 2, tick.text);
  }
  std::optional<int> last;
  for (const auto& tick : below) {
    const int x = plot.x + static_cast<int>(tick.share * extent.width);
    if (last && std::abs(x - *last) < widest_of(below) + gap) continue;
    last = x;
    canvas.fill(x, plot.y + extent.height + 1, {1, tick_length}, black);
    canvas.write(x - width_of(tick.text) / 2, bottom, tick.text);
  }
  return canvas.png();
}

}  // namespace headrace::plotting
