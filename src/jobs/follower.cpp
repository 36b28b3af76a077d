#include "jobs/follower.hpp"

#include <thread>

#include "core/errors.hpp"
#include "engine/access.hpp"
#include "graph/inputs.hpp"
#include "jobs/outputs.hpp"

namespace headrace::jobs {
namespace {

using Clock = std::chrono::steady_clock;

constexpr std::chrono::milliseconds pause{100};
constexpr std::chrono::minutes patience{5};
/// A reader may catch the writer in the middle of a change.
constexpr int most_attempts = 20;

StoredPtr stored_of(const Array& input) {
  const auto description = graph::description_of(*node_of(input));
  return description ? description->stored : nullptr;
}

}  // namespace

Follower::Follower(const Request& request, const std::string& text, Bindings& bindings)
    : request_(request),
      text_(text),
      bindings_(bindings),
      cache_(*bindings.lookahead.engine, bindings.lookahead.scratch,
             [this](const graph::Input& input) { return names_of(input); }) {
  if (request.resume || request.mpi)
    fail<ProgramError>("--follow goes with neither --resume nor --mpi");
  for (auto last_news = Clock::now(); note_writers(); wait_and_reopen()) {
    if (const auto finished = finished_inputs()) {
      last_news = Clock::now();
      if (works_ahead_) work_ahead(*finished);
    }
    if (Clock::now() - last_news < patience || !bindings.lookahead.run.on_warning) continue;
    last_news = Clock::now();
    bindings.lookahead.run.on_warning(
        "no frame has come for five minutes; if the writer was killed, 'h5clear -s' on its file "
        "ends the wait");
  }
}

graph::Framewise::Names Follower::names_of(const graph::Input& input) const {
  if (!input.stored || !input.source) return {};
  const auto& stored = *input.stored;
  Digest digest;
  digest.add(stored.label);
  const bool grows = growing_.contains(stored.id) && stored.files.size() == 1;
  digest.add(Shape(stored.shape.begin() + (grows ? 1 : 0), stored.shape.end()));
  // Anything else in a file that is open may yet be written, so it goes by its values.
  if (!grows && std::ranges::any_of(stored.files,
                                    [&](const auto& file) { return open_files_.contains(file); })) {
    if (byte_count(stored.shape, input.source->layout().dtype) > 64 * MiB) return {};
    input.source->Source::identify(digest);
  }
  return {grows ? "" : digest.hex(), grows ? digest.hex() : ""};
}

bool Follower::note_writers() {
  open_inputs_.clear();
  for (const auto& [name, input] : bindings_.inputs) {
    const auto stored = stored_of(input);
    if (!stored || !stored->is_being_written) continue;
    open_inputs_.insert(name);
    open_files_.insert(stored->files.begin(), stored->files.end());
    if (stored->finished_frames) growing_.insert(stored->id);
  }
  return !open_inputs_.empty();
}

void Follower::wait_and_reopen() {
  auto closed = bindings_.inputs;
  std::erase_if(closed, [&](const auto& input) { return open_inputs_.contains(input.first); });
  for (int attempt = 1;; ++attempt) {
    std::this_thread::sleep_for(pause);
    if (bindings_.lookahead.run.stop.stop_requested()) throw Cancelled();
    try {
      auto opened = open_inputs(request_, closed).inputs;
      for (const auto& name : open_inputs_) {
        if (stored_of(opened.at(name))->id != stored_of(bindings_.inputs.at(name))->id)
          fail<ResourceError>("{} has been replaced while it was being followed",
                              stored_of(opened.at(name))->label);
        bindings_.inputs.at(name) = opened.at(name);
      }
      return;
    } catch (const InputError&) {
      if (attempt == most_attempts) throw;
    }
  }
}

std::optional<Bindings> Follower::finished_inputs() {
  std::optional<std::int64_t> frames;
  std::vector<std::string> names;
  for (const auto& [name, input] : bindings_.inputs) {
    const auto stored = stored_of(input);
    if (!stored || !stored->source || !growing_.contains(stored->id) || stored->files.size() != 1)
      continue;
    auto& finished = finished_[names.emplace_back(name)];
    finished = stored->finished_frames ? stored->finished_frames(finished) : stored->shape[0];
    frames = std::min(frames.value_or(finished), finished);
  }
  // An axis of length 1 would be broadcast.
  if (frames.value_or(0) <= std::max<std::int64_t>(frames_, 1)) return std::nullopt;
  frames_ = *frames;
  auto finished = bindings_;
  finished.lookahead.estimate = true;
  finished.lookahead.common = nullptr;
  for (const auto& name : names)
    finished.inputs.at(name) = finished.inputs.at(name).index({Slice{0, frames_}});
  return finished;
}

void Follower::work_ahead(const Bindings& finished) {
  std::optional<Program> program;
  std::vector<graph::NodePtr> stored;
  std::vector<graph::NodePtr> printed;
  try {
    program.emplace(text_, finished);
    for (const auto& output : stored_variables(request_))
      stored.push_back(node_of((*program)[output.name]));
  } catch (const ProgramError& error) {
    return warn_once(
        fmt::format("with the {} frames so far the program fails, and it waits for more: {}",
                    frames_, error.what()));
  }
  const auto& lookahead = bindings_.lookahead;
  // An output that is in the way must not come to light only at the end.
  if (!std::exchange(has_checked_outputs_, true) && !stored.empty()) {
    const Lookahead estimate{.engine = lookahead.engine, .estimate = true};
    lookahead.engine->explain(file_outputs(request_, *program, text_, estimate),
                              lookahead.run.stop);
  }
  for (const auto& result : program->results()) {
    if (const auto* array = std::get_if<Array>(&result.value)) printed.push_back(node_of(*array));
  }
  try {
    if (const auto report = cache_.advance(stored, printed, {.stop = lookahead.run.stop}))
      lookahead.on_report(*report);
  } catch (const Cancelled&) {
    throw;
  } catch (const Error& error) {
    // The last run decides whether this matters to a result.
    works_ahead_ = has_warned_ = false;
    warn_once(
        fmt::format("the rest is left until the input is closed, since working ahead failed: {}",
                    error.what()));
  }
}

void Follower::warn_once(const std::string& warning) {
  if (!std::exchange(has_warned_, true) && bindings_.lookahead.run.on_warning)
    bindings_.lookahead.run.on_warning(warning);
}

Array Follower::reusing(const Array& array) const {
  return frames_ == 0 ? array : wrap(cache_.reusing(node_of(array)));
}

}  // namespace headrace::jobs
