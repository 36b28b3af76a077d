#include "canvas.hpp"

#include <algorithm>

#include "view/plot.hpp"

namespace headrace::command {
namespace {

constexpr Colour black{0, 0, 0};
constexpr int gap = 8;
constexpr int tick_length = 4;
constexpr int bar_width = 16;
constexpr int line_height = Canvas::letter_height + 2;

int widest_of(const std::vector<Tick>& ticks) {
  return width_of(std::string(longest_of(ticks), '0'));
}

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

void draw_plot(Canvas& canvas, const Frame& frame, const Overview& overview, const Scale& scale) {
  frame.outline(canvas);
  for (int y = 0; overview.down && y < frame.extent.height; ++y) {
    for (int x = 0; x < frame.extent.width; ++x)
      canvas.fill(frame.x + x, frame.y + y, {1, 1},
                  scale.colour_at(share_at(overview, scale, x, y)));
  }
  if (overview.down) return;
  const auto strokes = strokes_of(overview, scale);
  const auto is_drawn = [&](int x) {
    return x >= 0 && x < frame.extent.width && strokes[x].top <= strokes[x].bottom;
  };
  for (int x = 0; x < frame.extent.width; ++x) {
    if (!is_drawn(x)) continue;
    const int more = is_drawn(x - 1) || is_drawn(x + 1) ? 0 : 1;  // A lone point would hardly show.
    canvas.fill(frame.x + x - more, frame.y + strokes[x].top - more,
                {1 + 2 * more, strokes[x].bottom - strokes[x].top + 1 + 2 * more}, {31, 90, 166});
  }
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

void save_png(const Overview& overview, const Scale& scale, const std::filesystem::path& file) {
  const auto extent = overview.extent;
  const auto side = side_ticks(overview, scale, extent.height / 60);
  const auto levels = scale.ticks(extent.height / 60);
  const auto below = ticks_of(overview.across, extent.width / 100);
  const auto& side_label = overview.down ? overview.down->label : overview.units;
  const auto& bar_label = overview.down ? overview.units : std::string();

  const Frame plot{widest_of(side) + 2 * gap,
                   gap + line_height * (side_label.empty() && bar_label.empty() ? 1 : 2) + gap,
                   extent};
  const Frame bar{plot.x + extent.width + 2 * gap, plot.y, {bar_width, extent.height}};
  const int right = overview.down
                        ? bar.x + std::max(bar_width + gap + widest_of(levels), width_of(bar_label))
                        : plot.x + extent.width + widest_of(below) / 2;
  const int bottom = plot.y + extent.height + gap;
  Canvas canvas({std::max(right, plot.x + width_of(overview.title)) + gap,
                 bottom + line_height * (overview.across.label.empty() ? 1 : 2) + gap / 2});

  canvas.write(plot.x, gap, overview.title);
  canvas.write(gap, gap + line_height, side_label);
  canvas.write(bar.x, gap + line_height, bar_label);
  canvas.write(plot.x + (extent.width - width_of(overview.across.label)) / 2, bottom + line_height,
               overview.across.label);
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
  canvas.save_png(file);
}

}  // namespace headrace::command
