// Small items go through two engines at once, each with half of the budgets. One item's opening,
// planning and closing then overlap another's work, and its writing the other's reading. Several
// threads feed each engine, so that it goes on with the next item while the last is synced.
#include <deque>
#include <future>
#include <headrace/batch.hpp>

#include "core/errors.hpp"
#include "functions/evaluator.hpp"
#include "io/remote/url.hpp"
#include "jobs/evaluation.hpp"
#include "jobs/items.hpp"
#include "jobs/log.hpp"
#include "jobs/outdated.hpp"
#include "jobs/proof.hpp"
#include "jobs/table.hpp"

namespace headrace {
namespace jobs {
namespace {

/// A larger item overlaps enough within itself, and may gain by the whole budget.
constexpr std::int64_t small_item_bytes = 1 << 30;
/// For each engine.
constexpr int feeding_threads = 2;

bool wants_table(const JobOptions& options) {
  return !options.table.empty() && !options.dry_run && !options.explain;
}

class Batch {
 public:
  Batch(const Job& job, const JobWatcher& watcher, const std::vector<Item>& items,
        ResultTable* table)
      : job_(job),
        options_(job.options),
        watcher_(watcher),
        items_(items),
        table_(table),
        log_(options_.dry_run || options_.explain || !job.speaks() ? "" : options_.log),
        outcomes_(items.size()) {}

  std::vector<JobItem> run() {
    const bool overlaps = items_.size() > 1 && options_.trace.empty() && !options_.dry_run &&
                          !options_.explain && !share_a_file(items_);
    open_common();
    std::vector<const Item*> all(items_.size());
    std::ranges::transform(items_, all.begin(), [](const Item& item) { return &item; });
    const int threads = overlaps ? feeding_threads : 1;
    go_through(all, overlaps ? 2 : 1, threads);
    go_through(std::exchange(put_off_, {}), 1, threads);
    return std::move(outcomes_);
  }

 private:
  /// An item's outcome, and what its line of JSON has besides its name and its outputs.
  struct Outcome {
    JobItem item;
    Json fields;
    std::optional<Cells> cells{};  ///< For the table, unless that has them.
  };

  void open_common() {
    if (job_.foreach.empty() || items_.empty()) return;
    Request shared;
    shared.open = options_.open;
    shared.folder = job_.folder;
    std::ranges::remove_copy_if(job_.inputs, std::back_inserter(shared.inputs), has_placeholder);
    std::ranges::copy_if(
        options_.stacked, std::back_inserter(shared.stacked), [&](const std::string& name) {
          return std::ranges::any_of(
              shared.inputs, [&](const auto& input) { return input.starts_with(name + '='); });
        });
    opened_ = open_inputs(shared).inputs;
    std::vector<Array> arrays;
    for (const auto& entry : opened_) arrays.push_back(entry.second);
    if (items_.size() > 1) common_.emplace(arrays);
  }

  void go_through(const std::vector<const Item*>& items, int lanes, int threads) {
    if (items.empty()) return;
    auto options = items[0]->request.engine;
    options.engines = lanes;
    options.runs_once = job_.foreach.empty();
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
    if (watcher_.stop.stop_requested()) throw Cancelled();
    std::optional<Outcome> outcome;
    std::vector<Stamped> stamped;
    std::string key;
    try {
      auto request = item.request;
      const auto bindings = open_inputs(request, opened_);
      stamped = stamp_outputs(request, job_.program, bindings, Stamper::job);
      if (table_ != nullptr) key = key_of_results(job_.program, bindings, stamped);
      outcome = is_up_to_date(request, stamped, bindings, engine)
                    ? skip(request, key, item, bindings, engine)
                    : work_on(item, request, bindings, engine, has_half);
    } catch (const Cancelled&) {
      throw;
    } catch (const std::exception& error) {
      if (has_half && exit_status(error) == exit_status(ResourceError(""))) return put_off(item);
      if (table_ != nullptr) table_->add_failure(item, error.what());
      record(
          item,
          {{.status = JobItem::Status::failed, .error = std::current_exception()},
           {{"status", "failed"}, {"exit_status", exit_status(error)}, {"error", error.what()}}});
      if (item.request.may_write()) {
        for (const auto& note : set_aside(item.request, stamped)) {
          if (watcher_.on_note) watcher_.on_note(note);
        }
      }
      if (job_.foreach.empty()) throw;
      return show_count(has_half);
    }
    // From here on, an error is no longer the item's.
    if (table_ != nullptr && outcome && outcome->cells) table_->add(item, key, *outcome->cells);
    outcome ? record(item, std::move(*outcome)) : put_off(item);
    show_count(has_half);
  }

  void record(const Item& item, Outcome outcome) {
    Json line{{"item", item.file.empty() ? job_.name : item.file.string()},
              {"outputs", item.request.outputs}};
    line.update(outcome.fields);
    auto& kept = outcomes_[&item - items_.data()] = std::move(outcome.item);
    kept.file = item.file;
    kept.outputs = item.request.outputs;
    kept.json = json_line(line);
    ++ended_;
    if (watcher_.on_item) watcher_.on_item(kept);
    log_.append(kept.json);
  }

  void show_count(bool overlaps) const {
    if (overlaps && watcher_.on_count) watcher_.on_count(ended_, items_.size());
  }

  void put_off(const Item& item) {
    const std::scoped_lock lock(mutex_);
    put_off_.push_back(&item);
  }

  bool is_up_to_date(const Request& request, const std::vector<Stamped>& stamped,
                     const Bindings& bindings, Engine& engine) {
    if (!all_agree(are_current(stamped)) || options_.explain) return false;
    if (all_agree(are_proven(stamped))) return true;
    if (!prove(stamped, job_.program, bindings, engine, {.stop = watcher_.stop})) return false;
    if (request.may_write()) note_proof(stamped);
    return true;
  }

  /// Results that the table lacks are computed by themselves, where they would come out the same.
  Outcome skip(Request request, const std::string& key, const Item& item, const Bindings& bindings,
               Engine& engine) {
    Outcome outcome{{.status = JobItem::Status::skipped}, {{"status", "skipped"}}};
    if (!wants_table(options_) || all_agree(table_ == nullptr || table_->recalls(item, key)))
      return outcome;
    outcome.cells.emplace();
    if (!request.spent_input.empty()) return outcome;
    request.only_prints = true;
    request.resume = request.follow = request.json = false;
    request.trace.clear();
    const Evaluation evaluation(request, job_.program, bindings, engine, {.stop = watcher_.stop});
    if (evaluation.report().seeds.empty()) outcome.cells = evaluation.cells();
    return outcome;
  }

  /// Nothing if it needs the whole budget.
  std::optional<Outcome> work_on(const Item& item, const Request& request, Bindings bindings,
                                 Engine& engine, bool has_half) {
    if (has_half && !is_small(bindings)) return std::nullopt;
    for (const auto& output : stored_variables(request)) {
      if (output.file.has_parent_path() && !io::is_url(output.file) && !request.dry_run)
        create_directories(output.file.parent_path());
    }
    auto watch = watcher_.on_start ? watcher_.on_start(item.file) : RunOptions();
    watch.stop = watcher_.stop;
    if (has_half) watch.on_progress = [this](const Progress&) { show_count(true); };
    if (common_ && !request.dry_run) bindings.lookahead.common = &*common_;
    if (request.dry_run) {
      try {
        const Evaluation checked(request, job_.program, std::move(bindings), engine, watch);
      } catch (const fn::NeedsValues&) {  // The rest cannot be checked.
      }
      return Outcome{{.status = JobItem::Status::due}, {{"status", "due"}}};
    }
    const Evaluation evaluation(request, job_.program, std::move(bindings), engine, watch);
    Outcome outcome{{.report = evaluation.report(), .text = evaluation.text()},
                    {{"status", "done"}}};
    outcome.fields.update(evaluation.json());
    if (table_ != nullptr) outcome.cells = evaluation.cells();
    return outcome;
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
    auto* ranks = options_.engine.ranks;
    if (ranks == nullptr || !job_.foreach.empty()) return mine;
    return std::ranges::count(ranks->gather(mine ? "yes" : "no", watcher_.stop), "no") == 0;
  }

  const Job& job_;
  const JobOptions& options_;
  const JobWatcher& watcher_;
  const std::vector<Item>& items_;
  ResultTable* table_;  ///< Null unless this process keeps one.
  Log log_;
  std::vector<JobItem> outcomes_;  ///< Of each item.
  std::atomic<std::size_t> ended_ = 0;
  std::map<std::string, Array> opened_;  ///< The inputs that all items have.
  std::optional<Common> common_;
  std::mutex mutex_;
  std::vector<const Item*> put_off_;  ///< For an engine with the whole budget.
};

}  // namespace
}  // namespace jobs

std::vector<JobItem> run_job(Job job, const JobWatcher& watcher) {
  job.folder = jobs::relative_folder(job);
  auto items = jobs::items_of(job);
  std::optional<jobs::ResultTable> table;
  if (jobs::wants_table(job.options) && job.speaks()) table.emplace(job, items);
  if (!job.options.part.empty()) take_part(items, job.options.part);
  if (const auto* ranks = job.options.engine.ranks; ranks != nullptr && !job.foreach.empty())
    take_part(items, fmt::format("{}/{}", ranks->rank(), ranks->size()));
  std::vector<JobItem> outcomes;
  std::exception_ptr failure;
  try {
    outcomes = jobs::Batch(job, watcher, items, table ? &*table : nullptr).run();
  } catch (...) {
    failure = std::current_exception();
  }
  // Even after a failure, since its old rows may be outdated.
  if (table) table->write(watcher.stop);
  if (failure) std::rethrow_exception(failure);
  return outcomes;
}

}  // namespace headrace
