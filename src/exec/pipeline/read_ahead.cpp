#include "exec/pipeline/read_ahead.hpp"

#include <algorithm>

namespace headrace::exec {
namespace {

constexpr std::size_t most_in_a_batch = 512;
/// So that reads of nothing are not gone through without end.
constexpr std::int64_t least_weight = 16 * KiB;

/// Those that the pipelines read, one at a time.
std::vector<Box> boxes_read(const plan::Pass& pass, const Grid& pieces,
                            const plan::Operand& operand, const Box& tile) {
  return pass.copies() ? pieces.cells_in(restrict_to(tile, operand.varying)) : std::vector{tile};
}

/// It keeps what it holds. A failure is left for the read to report.
void note_needs(const Source& source, const plan::Operand& operand, const Box& box,
                io::Needs& needs) {
  needs = {.held = std::move(needs.held)};
  try {
    source.foresee(operand.view.value().region(box), needs);
  } catch (const InputError&) {
    needs.openings.clear();
  }
}

io::Prediction predict_downloads(const plan::Pass& part, const plan::Operand& operand,
                                 const Source& source) {
  const auto whole = Box::whole(part.domain);
  const auto [pieces, tiles, tasks] =
      std::tuple(part.spread(part.pieces), part.spread(part.tiles), part.spread(part.tasks));
  const bool streams = operand.streams(plan::Role::read);
  std::deque<io::Needs> sample;
  std::int64_t bytes = 0;
  double elements = 0;
  const auto has_enough = [&] { return bytes > 32 * MiB || sample.size() > most_in_a_batch; };
  const auto add = [&](const Box& box) {
    auto& needs = sample.emplace_back();
    note_needs(source, operand, box, needs);
    if (!needs.is_complete()) {
      io::order(std::array{&needs});
      needs.await_indexes();
      note_needs(source, operand, box, needs);
    }
    bytes += needs.bytes();
  };
  if (!streams) add(restrict_to(whole, operand.varying));
  for (std::int64_t task = 0; streams && task < tasks.count() && !has_enough(); ++task) {
    for (const auto& tile : tiles.cells_in(part.task(task, tasks, whole).box)) {
      if (has_enough()) break;
      std::ranges::for_each(boxes_read(part, pieces, operand, tile), add);
      elements += static_cast<double>(element_count(tile.extent));
    }
  }
  std::vector<io::Needs*> batch(sample.size());
  std::ranges::transform(sample, batch.begin(), [](io::Needs& needs) { return &needs; });
  const auto [requests, received] = io::predict(batch);
  const auto scale =
      streams ? static_cast<double>(element_count(part.domain)) / elements * part.redecoding : 1;
  return {requests * scale, received * scale};
}

}  // namespace

std::unique_ptr<ReadAhead> ReadAhead::of(const PassContext& context) {
  std::vector<std::size_t> operands;
  for (std::size_t i = 0; context.monitor.control().traffic && i < context.pass.operands.size();
       ++i) {
    const auto& operand = context.pass.operands[i];
    if (operand.streams(plan::Role::read) &&
        context.stores.source(operand.stores[0]).layout().is_remote)
      operands.push_back(i);
  }
  return operands.empty() ? nullptr : std::make_unique<ReadAhead>(context, std::move(operands));
}

ReadAhead::ReadAhead(const PassContext& context, std::vector<std::size_t> operands)
    : context_(context),
      operands_(std::move(operands)),
      thread_([this](const std::stop_token& stop) { work(stop); }) {}

void ReadAhead::select(const Box& box, std::int64_t first, std::int64_t last) {
  const std::scoped_lock lock(mutex_);
  // After a checkpoint, the same tasks go on.
  if (std::exchange(first_task_, first) < first && box == box_ && last == last_task_) return;
  std::tie(box_, next_task_, last_task_) = std::tie(box, first, last);
  for (const auto& entry : std::exchange(entries_, {})) entry.second->is_gone = true;
  cursors_.clear();
  passed_.clear();
  without_index_.clear();
  weight_ = 0;
  changed_.notify_all();
}

ReadAhead::Key ReadAhead::key_of(std::size_t operand, const Box& box) const {
  return {operand, restrict_to(box, context_.pass.operands[operand].varying).start};
}

std::shared_ptr<const void> ReadAhead::take(std::size_t operand, const Box& box) {
  if (std::ranges::count(operands_, operand) == 0) return nullptr;
  const auto key = key_of(operand, box);
  Lock lock(mutex_);
  while (true) {
    const auto found = entries_.lower_bound(key);
    const bool is_there = found != entries_.end() && found->first == key;
    if (!is_there && !can_go_on()) {
      passed_.insert(key);
      return nullptr;
    }
    if (is_there && found->second->is_ordered) {
      auto entry = std::move(entries_.extract(found).mapped());
      --entry->cursor->lead;
      weight_ -= entry->weight;
      if (can_go_on()) changed_.notify_all();
      return entry;
    }
    context_.monitor.check_stop();
    changed_.wait_for(lock, std::chrono::milliseconds(50));
  }
}

bool ReadAhead::can_go_on() const {
  return (!cursors_.empty() || next_task_ < last_task_) &&
         weight_ + batch_bytes_ < traffic_->for_reading_ahead();
}

ReadAhead::EntryPtr ReadAhead::next_entry() {
  const auto& pass = context_.pass;
  while (true) {
    while (std::ssize(cursors_) < pass.slots && next_task_ < last_task_)
      cursors_.push_back(std::make_shared<Cursor>(
          Cursor{context_.tiles.cells_in(pass.task(next_task_++, context_.tasks, box_).box)}));
    if (cursors_.empty()) return nullptr;
    const auto cursor = *std::ranges::min_element(cursors_, {}, &Cursor::lead);
    if (cursor->reads.empty()) {
      for (const auto operand : operands_) {
        for (auto& box : boxes_read(pass, context_.pieces, pass.operands[operand],
                                    cursor->tiles[cursor->next_tile]))
          cursor->reads.emplace_back(operand, std::move(box));
      }
      ++cursor->next_tile;
    }
    auto entry = std::make_shared<Entry>(Entry{std::move(cursor->reads.front()), cursor});
    cursor->reads.pop_front();
    if (cursor->reads.empty() && cursor->next_tile == cursor->tiles.size())
      std::erase(cursors_, cursor);
    auto key = key_of(entry->read.first, entry->read.second);
    if (!passed_.extract(key).empty()) continue;
    ++cursor->lead;
    return entries_.emplace(std::move(key), entry)->second;
  }
}

void ReadAhead::foresee(Entry& entry, Lock& lock) {
  const auto& [number, box] = entry.read;
  const auto& operand = context_.pass.operands[number];
  lock.unlock();
  note_needs(context_.stores.source(operand.stores[0]), operand, box, entry.needs);
  lock.lock();
  const auto weight =
      std::max(least_weight,
               entry.needs.is_complete() ? entry.needs.bytes() : context_.bytes_in(number, box));
  const auto before = std::exchange(entry.weight, weight);
  if (!entry.is_gone) weight_ += weight - before;
}

void ReadAhead::order(const std::vector<EntryPtr>& batch, Lock& lock, bool is_last_try) {
  std::vector<io::Needs*> all(batch.size());
  std::ranges::transform(batch, all.begin(), [](const EntryPtr& entry) { return &entry->needs; });
  lock.unlock();
  io::order(all);
  lock.lock();
  for (const auto& entry : batch) {
    entry->is_ordered = is_last_try || entry->needs.is_complete();
    if (!entry->is_ordered && !entry->is_gone) without_index_.push_back(entry);
  }
  changed_.notify_all();
}

void ReadAhead::work(const std::stop_token& stop) {
  const io::Traffic::Scope scope(traffic_, [&] {
    if (stop.stop_requested()) throw Cancelled();
  });
  Lock lock(mutex_);
  try {
    while (changed_.wait(lock, stop, [&] { return can_go_on() || !without_index_.empty(); }) &&
           !stop.stop_requested()) {
      const bool adds = can_go_on();
      std::vector<EntryPtr> batch;
      for (std::int64_t bytes = 0; bytes <= batch_bytes_ && batch.size() < most_in_a_batch;
           bytes += batch.back()->weight) {
        auto entry = adds                     ? next_entry()
                     : without_index_.empty() ? nullptr
                                              : without_index_.front();
        if (!entry) break;
        if (!adds) {
          without_index_.pop_front();
          lock.unlock();
          entry->needs.await_indexes();
          lock.lock();
        }
        foresee(*batch.emplace_back(std::move(entry)), lock);
      }
      order(batch, lock, !adds);
    }
  } catch (const std::exception&) {
    // The workers then order for themselves, and report whatever is wrong.
    if (!lock.owns_lock()) lock.lock();
    entries_.clear();
    batch_bytes_ = traffic_->room;  // For which there is never room.
    changed_.notify_all();
  }
}

io::Prediction predict_downloads(const plan::Plan& plan) {
  io::Prediction sum;
  for (const auto& pass : plan.passes) {
    for (const auto* part : pass.parts()) {
      for (const auto& operand : part->operands) {
        const auto* source = operand.role == plan::Role::read && !operand.is_window()
                                 ? plan.stores[operand.stores[0]].source()
                                 : nullptr;
        if (source == nullptr || !source->layout().is_remote || element_count(part->domain) == 0)
          continue;
        const auto [requests, bytes] = predict_downloads(*part, operand, *source);
        sum = {sum.requests + requests, sum.bytes + bytes};
      }
    }
  }
  return sum;
}

}  // namespace headrace::exec
