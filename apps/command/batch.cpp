// Small items go through two engines at once, each with half of the budgets. One item's opening,
// planning and closing then overlap another's work, and its writing the other's reading. Several
// threads feed each engine, so that it goes on with the next item while the last is synced.
#include "batch.hpp"

#include <atomic>
#include <future>

#include <deque>
#include "journal.hpp"
#include "outdated.hpp"
#include "outputs.hpp"
#include "proof.hpp"
#include "stamp.hpp"
#include "status.hpp"

namespace headrace::command {
namespace {

namespace fs = std::filesystem;

/// A larger item overlaps enough within itself, and may gain by the whole budget.
constexpr std::int64_t small_item_bytes = 1 << 30;

/// For each engine.
constexpr int feeding_threads = 2;

class Batch {
 public:
  Batch(const Job& job, const RunRequest& request, const std::vector<Item>& items)
      : job_(job), request_(request), items_(items) {}

  int run() {
    const bool overlaps = items_.size() > 1 && request_.each.trace.empty() &&
                          !request_.each.dry_run && !request_.each.explain && !share_a_file(items_);
    open_common();
    std::vector<const Item*> all(items_.size());
    std::ranges::transform(items_, all.begin(), [](const Item& item) { return &item; });
    auto* ranks = job_.foreach.empty() ? nullptr : request_.each.engine.ranks;
    return interrupt_.during([&] {
      try {
        const int threads = overlaps ? feeding_threads : 1;
        go_through(all, overlaps ? 2 : 1, threads);
        go_through(std::exchange(put_off_, {}), 1, threads);
      } catch (const Cancelled&) {
        if (ranks == nullptr) throw;
        journal_.stopped(Interrupted(interrupt_.signal()));
      }
      if (job_.foreach.empty() && !request_.each.speaks()) return int{done};
      if (ranks == nullptr) return journal_.close(nullptr, {});
      // The first rank to leave ends the job, so it waits for the others' checkpoints.
      const Grace grace(interrupt_.token(), std::chrono::seconds(60));
      return journal_.close(ranks, grace.token());
    });
  }

 private:
  void open_common() {
    if (job_.foreach.empty() || items_.empty()) return;
    EvalRequest shared;
    shared.open = request_.each.open;
    std::ranges::remove_copy_if(job_.inputs, std::back_inserter(shared.inputs), has_placeholder);
    std::ranges::copy_if(
        request_.each.stacked, std::back_inserter(shared.stacked), [&](const std::string& name) {
          return std::ranges::any_of(
              shared.inputs, [&](const auto& input) { return input.starts_with(name + '='); });
        });
    opened_ = bindings_of(shared).inputs;
    std::vector<Array> arrays;
    for (const auto& entry : opened_) arrays.push_back(entry.second);
    if (items_.size() > 1) common_.emplace(arrays);
  }

  void go_through(const std::vector<const Item*>& items, int lanes, int threads) {
    if (items.empty()) return;
    auto options = request_.each.engine;
    options.engines = lanes;
    std::deque<Engine> engines;
    while (std::ssize(engines) < lanes) engines.emplace_back(options);
    std::atomic<std::size_t> next = 0;
    const auto feed = [&](int number) {
      try {
        for (auto i = next++; i < items.size(); i = next++)
          attempt(*items[i], engines[number % lanes], lanes > 1);
      } catch (...) {
        next = items.size();
        throw;
      }
    };
    std::vector<std::future<void>> others;
    for (int number = 1; number < lanes * threads; ++number)
      others.push_back(std::async(std::launch::async, feed, number));
    feed(0);
    for (auto& other : others) other.get();
  }

  void attempt(const Item& item, Engine& engine, bool has_half) {
    if (interrupt_.token().stop_requested()) throw Cancelled();
    std::function<void()> conclude;
    std::vector<Stamped> stamped;
    try {
      auto request = item.request;
      const auto bindings = bindings_of(request, opened_);
      stamped = stamp_outputs(request, job_.program, bindings, Stamper::job);
      conclude = is_up_to_date(stamped, bindings, engine)
                     ? [&] { journal_.skipped(item); }
                     : work_on(item, request, bindings, engine, has_half);
    } catch (const Cancelled&) {
      throw;
    } catch (const std::exception& error) {
      if (has_half && status_of(error) == no_resource) return put_off(item);
      journal_.failed(item, error);
      if (item.request.may_write()) {
        for (const auto& note : set_aside(item.request, stamped)) console_.say(note);
      }
      if (job_.foreach.empty()) throw;
    }
    if (conclude) conclude();
    if (has_half) console_.show(journal_.progress());
  }

  void put_off(const Item& item) {
    const std::scoped_lock lock(mutex_);
    put_off_.push_back(&item);
  }

  bool is_up_to_date(const std::vector<Stamped>& stamped, const Bindings& bindings,
                     Engine& engine) {
    if (!all_agree(are_current(stamped)) || request_.each.explain) return false;
    if (all_agree(are_proven(stamped))) return true;
    if (!prove(stamped, job_.program, bindings, engine, {.stop = interrupt_.token()})) return false;
    if (request_.each.may_write()) note_proof(stamped);
    return true;
  }

  /// Returns how to record it, where an error is no longer the item's.
  std::function<void()> work_on(const Item& item, const EvalRequest& request, Bindings bindings,
                                Engine& engine, bool has_half) {
    if (request_.each.dry_run) return [&] { journal_.due(item); };
    if (has_half && !is_small(bindings)) return [&] { put_off(item); };
    for (const auto& output : stored_variables(request)) {
      if (output.file.has_parent_path()) fs::create_directories(output.file.parent_path());
    }
    auto watch = console_.watching(interrupt_.token(),
                                   item.file.empty() ? "" : printable(item.file.string()) + ": ");
    if (has_half)
      watch.on_progress = [this](const Progress&) { console_.show(journal_.progress()); };
    if (common_) bindings.lookahead.common = &*common_;
    const auto evaluation =
        std::make_shared<Evaluation>(request, job_.program, std::move(bindings), engine, watch);
    return [&, evaluation] { journal_.done(item, *evaluation); };
  }

  bool is_small(const Bindings& bindings) const {
    return std::ranges::all_of(bindings.inputs, [&](const auto& input) {
      try {
        return opened_.contains(input.first) ||
               std::cmp_less_equal(input.second.nbytes(), small_item_bytes);
      } catch (const InputError&) {  // It has no dtype, as a compound input has none.
        return input.second.size() <= small_item_bytes / 16;
      }
    });
  }

  /// Ranks that share an item may see its files differently for a while.
  bool all_agree(bool mine) const {
    const auto& engine = request_.each.engine;
    if (engine.ranks == nullptr || engine.alone) return mine;
    return std::ranges::count(engine.ranks->gather(mine ? "yes" : "no", interrupt_.token()),
                              "no") == 0;
  }

  const Job& job_;
  const RunRequest& request_;
  const std::vector<Item>& items_;
  const Interrupt interrupt_;
  Console console_{!request_.each.speaks()};
  Journal journal_{request_, console_, items_.size()};
  std::map<std::string, Array> opened_;  ///< The inputs that all items have.
  std::optional<Common> common_;
  std::mutex mutex_;
  std::vector<const Item*> put_off_;  ///< For an engine with the whole budget.
};

}  // namespace

int run_batch(const Job& job, RunRequest request) {
  auto& engine = request.each.engine;
  engine.alone = !job.foreach.empty();
  auto items = items_of(job, request.each);
  if (!request.part.empty()) take_part(items, request.part);
  if (engine.ranks != nullptr && engine.alone)
    take_part(items, fmt::format("{}/{}", engine.ranks->rank(), engine.ranks->size()));
  return Batch(job, request, items).run();
}

}  // namespace headrace::command
