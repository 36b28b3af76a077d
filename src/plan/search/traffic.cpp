#include "plan/search/traffic.hpp"

#include <algorithm>

#include "plan/cost/pieces.hpp"

namespace headrace::plan {
namespace {

std::int64_t largest_divisor(std::int64_t number, std::int64_t most) {
  for (auto parts = ceil_div(number, most); parts <= 4 * ceil_div(number, most); ++parts) {
    if (number % parts == 0) return number / parts;
  }
  return number;
}

/// Chunks for scratch, of which both the writer's boxes and the reader's hold many bytes in a row.
/// The writer's may grow to `most` elements.
Shape meeting_chunks(const Layout& layout, Shape written, const Shape& read, std::int64_t most) {
  const Shape unit = written;
  for (bool grew = true; grew;) {
    grew = false;
    for (std::size_t axis = 0; axis < read.size(); ++axis) {
      if (2 * written[axis] > read[axis] || 2 * element_count(written) > most) continue;
      written[axis] *= 2;
      grew = true;
    }
  }
  for (std::size_t axis = 0; axis < read.size(); ++axis) {
    if (written[axis] <= read[axis]) continue;
    written[axis] =
        unit[axis] >= layout.shape[axis] ? read[axis] : largest_divisor(unit[axis], read[axis]);
  }
  for (std::size_t axis = 0; axis < read.size(); ++axis) {
    while (byte_count(written, layout.dtype) > MiB && written[axis] % 2 == 0) written[axis] /= 2;
  }
  return byte_count(written, layout.dtype) > 2 * MiB ? Shape() : written;
}

/// What a box at the start of the domain reads of a store through a reshape, if that is a box too.
/// Or else nothing.
Shape box_read(const Operand& operand, const Store& store, const Shape& extent) {
  const auto region = operand.view->region(Box::whole(extent));
  if (region.parts.size() != 1) return {};
  Shape box(store.layout.shape.size(), 1);
  for (const auto& run : region.parts[0].runs) box[run.axis] += (run.count - 1) * run.step;
  return element_count(box) == element_count(region.parts[0]) ? box : Shape();
}

class Reviser {
 public:
  Reviser(const Pass& pass, const Lowered& lowered, std::int64_t room_bytes, std::int64_t threads,
          StorageChoices& choices)
      : pass_(pass),
        lowered_(lowered),
        stores_(lowered.stores),
        room_bytes_(room_bytes),
        threads_(threads),
        piece_bytes_(std::clamp(room_bytes / 4 / threads, 64 * KiB, 16 * MiB)),
        choices_(choices) {}

  bool run() {
    if (hold_shared()) return true;
    if (!pass_.sweep.deep && is_cramped() && split_sweep(pass_, stores_, choices_)) return true;
    const auto parts = pass_.parts();
    return std::ranges::any_of(parts, [&](const Pass* part) { return rechunk(*part); }) ||
           gather_crumbs() ||
           std::ranges::any_of(pass_.stages,
                               [&](const Pass& stage) { return spare_crumbs(stage); }) ||
           (pass_.sweep.deep ? keep_recomputed()
                             : recomputes() && split_sweep(pass_, stores_, choices_));
  }

 private:
  static bool recomputes(const Pass& stage, double most) {
    const auto computed = stage.rounds * static_cast<double>(element_count(stage.extent));
    return computed > most * static_cast<double>(element_count(stage.domain)) &&
           computed * std::max(1.0, arithmetic_ns(stage)) > 1e7;
  }

  /// A product reads its operands several times by nature. That is no reason to store anything but
  /// what a kernel would compute again.
  bool keep_recomputed() {
    return std::ranges::any_of(pass_.stages, [&](const Pass& stage) {
      const auto* node = computed_in(stores_[stage.filling().stores[0]], choices_);
      return node != nullptr && node->as<graph::Join>() == nullptr &&
             recomputes(stage, most_disagreement) && keep(node, choices_);
    });
  }

  bool recomputes() const {
    return std::ranges::any_of(
               pass_.stages,
               [](const Pass& stage) { return recomputes(stage, most_recomputing); }) &&
           std::ranges::count_if(pass_.sweep.windows, [&](const Window& window) {
             return computed_in(stores_[window.store], choices_) != nullptr;
           }) > 1;
  }

  /// Whether a later stage, which needs a whole axis, leaves the blocks so narrow that an input is
  /// read in slivers. What lies between the stages is then the better thing to store.
  bool is_cramped() const {
    const auto has_kernel = [&](const Window& window) {
      const auto& origin = stores_[window.store].origin;
      return origin && origin->is_windowed();
    };
    return std::ranges::count_if(pass_.sweep.windows, has_kernel) > 1 &&
           std::ranges::any_of(pass_.stages, [&](const Pass& stage) {
             return std::ranges::any_of(flows_of(stage, stores_), [&](const Flow& flow) {
               const auto whole = Grid::regular(stage.domain, stage.domain);
               return stores_[flow.operand->stores[0]].place == Place::input &&
                      !flow.layout->in_memory &&
                      whole_bytes(stage, *flow.operand) > std::max(room_bytes_, 4 * MiB) &&
                      flow_ns(flow, Grid::regular(stage.domain, stage.extent)) >
                          most_recomputing * flow_ns(flow, whole);
             });
           });
  }

  /// Whether the pass's views of a store differ only by short shifts, as in a difference.
  bool reads_neighbours(std::size_t store) const {
    const Selection* first = nullptr;
    return std::ranges::all_of(pass_.operands, [&](const Operand& operand) {
      if (operand.role != Role::read || operand.stores[0] != store) return true;
      const auto* selection = operand.view->selection();
      if (first == nullptr) first = selection;
      return selection != nullptr &&
             std::ranges::equal(*first, *selection, [](const AxisMap& a, const AxisMap& b) {
               return a.step == b.step && a.from == b.from && std::abs(a.start - b.start) <= 16;
             });
    });
  }

  /// Compressed inputs that several stages read most of.
  bool hold_shared() {
    std::map<std::size_t, std::pair<int, double>> reads;
    for (const auto* part : pass_.parts()) {
      for (const auto& flow : flows_of(*part, stores_)) {
        const auto store = flow.operand->stores[0];
        if (!flow.decodes() || stores_[store].place != Place::input) continue;
        reads[store].first += 1;
        reads[store].second += coded_bytes(flow, Grid::regular(part->domain, part->domain));
      }
    }
    for (const auto& [store, read] : reads) {
      const auto& [count, bytes] = read;
      if (count < 2 || bytes <= most_redecoding * static_cast<double>(stores_[store].bytes()))
        continue;
      const auto* node = stores_[store].origin.get();
      const auto shared = store;
      if (pass_.stages.empty() && !reads_neighbours(store)) continue;
      const bool regrouped = std::ranges::any_of(lowered_.values, [&](const Value& value) {
        return value.view && value.store == shared && value.view->selection() == nullptr;
      });
      if (!regrouped && !choices_.never_shared.contains(node) && !choices_.kept.contains(node) &&
          choices_.shared.insert(node).second)
        return true;
      if (!pass_.stages.empty() && keep(node, choices_)) return true;
    }
    return false;
  }

  /// The box that a part would like to take at once, were its inputs no object.
  Shape appetite(const Pass& part, std::int64_t elements) const {
    if (part.extent != part.domain && &part != &pass_) return part.extent;
    for (const auto& flow : flows_of(part, stores_)) {
      if (flow.operand->role != Role::write) continue;
      auto box = flow.layout->chunks.empty() ? Shape(part.domain.size(), 1) : flow.layout->chunks;
      const auto more =
          leading_box(Grid::regular(part.domain, box).cells(), elements / element_count(box));
      std::ranges::transform(box, more, box.begin(), std::multiplies<>());
      return box;
    }
    return part.tasks.largest_cell();
  }

  bool send_through_scratch(const Pass& part, const Operand& operand, Shape unit) {
    const auto& store = stores_[operand.stores[0]];
    const auto* selection = operand.view->selection();
    const auto elements = piece_bytes_ / operand.item_bytes;
    const auto wanted = appetite(part, elements);
    // Through a reshape that leaves no box, it is taken to be read in C order.
    Shape read = leading_box(store.layout.shape, std::min(elements, element_count(wanted)));
    if (selection != nullptr) {
      std::ranges::transform(*selection, read.begin(), [&](const AxisMap& map) {
        return map.step == 0 ? 1 : wanted[map.from];
      });
    } else if (const auto box = box_read(operand, store, wanted); !box.empty()) {
      read = box;
    }
    if (unit.empty()) unit = leading_box(store.layout.shape, 64 * KiB / operand.item_bytes);
    const auto chunks = meeting_chunks(store.layout, unit, read, elements);
    const auto kept = choices_.kept.find(store.origin.get());
    if (store.place != Place::scratch || kept == choices_.kept.end())
      return keep(store.origin.get(), choices_, chunks);
    return kept->second.empty() && !(kept->second = chunks).empty();
  }

  bool rechunk(const Pass& part) {
    for (const auto& flow : flows_of(part, stores_)) {
      const auto& operand = *flow.operand;
      if (!flow.decodes() || stores_[operand.stores[0]].place != Place::input) continue;
      const bool disagree = !pass_.sweep.irregulars.empty() ||
                            (pass_.stages.empty() &&
                             std::ranges::count(part.operands, Role::read, &Operand::role) > 1);
      const double times = repetition(flow, part.pieces) * part.redecoding;
      // Few chunks are split so that every worker has a share, and huge ones so that they fit. The
      // pass that fills scratch would have to do the same.
      const auto chunk_bytes = flow.chunk_bytes();
      const bool avoidable =
          whole_bytes(part, operand) >
              std::max(piece_bytes_,
                       2 * std::min<std::int64_t>(threads_, room_bytes_ / chunk_bytes / 2) *
                           chunk_bytes) &&
          chunk_bytes <= room_bytes_ / 3;
      const double most = !avoidable ? 4.0 * static_cast<double>(threads_ + 1)
                          : disagree ? most_disagreement
                                     : most_redecoding;
      if (times > most && send_through_scratch(part, operand, flow.layout->chunks)) return true;
    }
    return false;
  }

  /// Blocks that need a whole axis may cut across the rows of what they read. Scratch is then laid
  /// out to suit them, which costs nothing, and an input goes through it if its crumbs are tiny.
  bool spare_crumbs(const Pass& stage) {
    if (pass_.sweep.deep || stage.extent == stage.domain) return false;
    return std::ranges::any_of(flows_of(stage, stores_), [&](const Flow& flow) {
      const auto& operand = *flow.operand;
      const auto& store = stores_[operand.stores[0]];
      const bool is_scratch = store.place == Place::scratch && store.layout.chunks.empty() &&
                              !store.origin->is_one_of<graph::Reduce, graph::Pack>();
      const auto bytes = static_cast<double>(whole_bytes(stage, operand));
      if ((!is_scratch && store.place != Place::input) || flow.decodes() ||
          flow.layout->in_memory || bytes <= 4 * MiB ||
          2 * bytes < static_cast<double>(store.bytes()) ||
          (operand.view->selection() == nullptr && box_read(operand, store, stage.extent).empty()))
        return false;
      const auto blocks = Grid::regular(stage.domain, stage.extent);
      const double reads = stretches(flow, blocks);
      // Crumbs that lie close together are read with their gaps.
      const double least =
          is_scratch
              ? crumb_bytes
              : std::min(input_crumb_bytes, static_cast<double>(stretch_pitch(flow, blocks)) / 6);
      return bytes / reads < least &&
             reads > 4 * stretches(flow, Grid::regular(stage.domain, stage.domain)) &&
             send_through_scratch(stage, operand, store.layout.chunks);
    });
  }

  bool writes_crumbs(const Flow& flow, double least_bytes) const {
    const auto bytes = static_cast<double>(element_count(pass_.extent) * flow.operand->item_bytes);
    return flow.operand->role == Role::write && !flow.layout->in_memory &&
           flow.layout->chunks.empty() && whole_bytes(pass_, *flow.operand) > 4 * MiB &&
           bytes / stretches(flow, pass_.pieces) < least_bytes;
  }

  /// What a sweep sends to scratch can lie there as its blocks come.
  bool chunk_scratch(const Flow& flow) {
    const auto& store = stores_[flow.operand->stores[0]];
    const auto* node = store.origin.get();
    if (store.place != Place::scratch || pass_.extent == pass_.domain ||
        !writes_crumbs(flow, 8 * crumb_bytes) ||
        (node->as<graph::Keep>() == nullptr && !choices_.kept.contains(node)))
      return false;
    auto& chunks = choices_.kept[node];
    if (!chunks.empty()) return false;
    chunks =
        leading_box(pass_.extent, std::min(piece_bytes_ / 4, 128 * KiB) / flow.operand->item_bytes);
    return true;
  }

  bool gather_crumbs() {
    const auto flows = flows_of(pass_, stores_);
    if (std::ranges::any_of(flows, [&](const Flow& each) { return chunk_scratch(each); }))
      return true;
    if (std::ranges::none_of(flows,
                             [&](const Flow& each) { return writes_crumbs(each, crumb_bytes); }))
      return false;
    const Operand* largest = nullptr;
    for (const auto& operand : pass_.operands) {
      if (operand.role != Role::read || operand.view->selection() == nullptr) continue;
      const auto& store = stores_[operand.stores[0]];
      if (store.place != Place::input && computed_in(store, choices_) == nullptr) continue;
      if (largest == nullptr || whole_bytes(pass_, operand) > whole_bytes(pass_, *largest))
        largest = &operand;
    }
    if (largest == nullptr || element_count(restrict_to(pass_.domain, ~largest->varying)) > 1)
      return false;
    const auto store = largest->stores[0];
    return send_through_scratch(pass_, *largest,
                                stores_[store].place == Place::input
                                    ? stores_[store].layout.chunks
                                    : pass_.sweep.window(store).capacity);
  }

  const Pass& pass_;
  const Lowered& lowered_;
  const std::vector<Store>& stores_;
  std::int64_t room_bytes_;
  std::int64_t threads_;
  std::int64_t piece_bytes_;
  StorageChoices& choices_;
};

}  // namespace

bool improve_traffic(const Pass& pass, const Lowered& lowered, const Machine& machine,
                     std::int64_t room_bytes, StorageChoices& choices) {
  return Reviser(pass, lowered, room_bytes, machine.threads, choices).run();
}

}  // namespace headrace::plan
