#include "io/arrays/indexed_rows.hpp"

#include <algorithm>

namespace headrace::io {
namespace {

/// Parts are read together, so that they share the decoding of a chunk. This bounds their memory.
constexpr std::int64_t indices_at_once = 4096;
constexpr std::int64_t most_parts = 8192;

class Taken final : public Source {
 public:
  Taken(Layout layout, std::size_t axis, Base rows, Base indices)
      : layout_(std::move(layout)),
        axis_(axis),
        rows_(std::move(rows)),
        indices_(std::move(indices)) {}

  const Layout& layout() const override { return layout_; }

  std::int64_t read(const Region& region, std::byte* to, std::span<std::byte> spare,
                    Route /*route*/) const override {
    std::int64_t bytes = 0;
    for (const auto& part : region.parts) bytes += read_part(part, to, spare);
    return bytes;
  }

 private:
  std::int64_t read_part(Part part, std::byte* to, std::span<std::byte> spare) const {
    const auto along = [&](const Run& run) { return run.axis == axis_ && run.step != 0; };
    Run line{.axis = axis_, .step = 1};
    if (const auto run = std::ranges::find_if(part.runs, along); run != part.runs.end()) {
      line = *run;
      part.runs.erase(run);
    }
    std::int64_t bytes = 0;
    if (std::ranges::any_of(part.runs, along)) {
      for (std::int64_t i = 0; i < line.count; ++i) {
        bytes += read_part(part, to, spare);
        part.start[axis_] += line.step;
        part.offset += line.stride;
      }
      return bytes;
    }
    const auto* indices = reinterpret_cast<const std::int64_t*>(spare.data());
    const auto rest = spare.subspan(indices_at_once * sizeof *indices);
    // A row is a part in each chunk that it crosses.
    const auto& chunks = layout_.chunks;
    const auto crossed =
        chunks.empty() ? 1 : ceil_div(element_count(part), element_count(chunks) / chunks[axis_]);
    const auto at_once = std::clamp<std::int64_t>(most_parts / crossed, 1, indices_at_once);
    for (std::int64_t done = 0; done < line.count; done += at_once) {
      const auto count = std::min(at_once, line.count - done);
      bytes +=
          indices_.read(Part{{part.start[axis_] + done * line.step}, 0, {{count, 0, line.step, 1}}},
                        spare.data(), rest);
      Region rows{{}, count * element_count(part)};
      Part row = part;
      row.runs.push_back({1, axis_, 1, line.stride});
      for (std::int64_t i = 0; i < count; i += row.runs.back().count) {
        auto& adjacent = row.runs.back().count = 1;
        while (i + adjacent < count && indices[i + adjacent] == indices[i] + adjacent) ++adjacent;
        row.start[axis_] = indices[i];
        row.offset = part.offset + (done + i) * line.stride;
        rows_.view.map(row, rows.parts);
      }
      bytes += rows_.source().read(rows, to, rest, Route::cached);
    }
    return bytes;
  }

  Layout layout_;
  std::size_t axis_;
  Base rows_;
  Base indices_;
};

}  // namespace

std::shared_ptr<const Source> indexed_rows(Layout layout, std::size_t axis, Base rows,
                                           Base indices) {
  return std::make_shared<Taken>(std::move(layout), axis, std::move(rows), std::move(indices));
}

}  // namespace headrace::io
