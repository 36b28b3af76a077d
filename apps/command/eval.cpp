#include "eval.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <fstream>

#include "interrupt.hpp"
#include "json.hpp"
#include "outputs.hpp"
#include "progress_bar.hpp"
#include "shown.hpp"
#include "specs.hpp"

namespace headrace::command {
namespace {

std::string program_text(const EvalRequest& request) {
  if (request.file.empty()) return request.text;
  // More than any program may be, so that a huge file is refused without being read.
  std::string text(5 << 20, '\0');
  std::ifstream file(request.file, std::ios::binary);
  file.read(text.data(), std::ssize(text));
  if (!file.is_open() || file.bad()) {
    throw InputError(
        fmt::format("{}: {}", printable(request.file), std::generic_category().message(errno)));
  }
  text.resize(file.gcount());
  return text;
}

Bindings bindings_of(const EvalRequest& request, const std::vector<Stored>& stored) {
  Bindings bindings;
  auto options = request.open;
  for (const auto& each : stored) options.except.push_back(each.file);
  for (const auto& input : request.inputs) {
    const auto [name, place] = split_binding(input, "-i", dataset_form);
    if (bindings.inputs.contains(name))
      throw ProgramError(fmt::format("two inputs are named '{}'", printable(name)));
    const auto location = locate(place);
    options.stack = std::ranges::count(request.stacked, name) != 0;
    bindings.inputs.emplace(name, open(location.file, location.dataset, options));
  }
  for (const auto& name : request.stacked) {
    if (!bindings.inputs.contains(name))
      throw ProgramError(fmt::format("--stack names '{}', which is no input", printable(name)));
  }
  for (const auto& parameter : request.parameters) {
    const auto [name, literal] = split_binding(parameter, "--set", "NAME=VALUE");
    bindings.parameters[name] = literal;
  }
  return bindings;
}

Json to_json(const std::vector<Shown>& shown, const Report& report) {
  auto results = Json::object();
  for (const auto& result : shown) results[result.name()] = result.json();
  return {{"results", results},
          {"warnings", report.warnings},
          {"report",
           {{"device", report.device},
            {"seconds", report.seconds},
            {"startup_seconds", report.startup_seconds},
            {"passes", report.passes},
            {"bytes_read", report.bytes_read},
            {"bytes_written", report.bytes_written},
            {"peak_host_bytes", report.peak_host_bytes},
            {"peak_device_bytes", report.peak_device_bytes}}}};
}

/// What all of a command's runs share: those that find lengths, and the last.
class Runs {
 public:
  RunOptions options() {
    RunOptions options{.stop = interrupt_.token()};
    if (ProgressBar::is_wanted()) {
      options.on_progress = [this](const Progress& progress) {
        if (!bar_) bar_.emplace();
        bar_->show(progress);
      };
    }
    options.on_warning = [this](const std::string& warning) {
      if (std::ranges::count(total_.warnings, warning) != 0) return;
      total_.warnings.push_back(warning);
      fmt::print(stderr, "headrace: warning: {}\n", warning);
    };
    options.on_wait = [](const std::filesystem::path& file) {
      fmt::print(stderr, "headrace: waiting for another run that is writing {}\n",
                 printable(file.string()));
    };
    return options;
  }

  void add(const Report& report) {
    bar_.reset();
    total_.device = report.device;
    total_.seconds += report.seconds;
    total_.startup_seconds += report.startup_seconds;
    total_.passes += report.passes;
    total_.bytes_read += report.bytes_read;
    total_.bytes_written += report.bytes_written;
    total_.peak_host_bytes = std::max(total_.peak_host_bytes, report.peak_host_bytes);
    total_.peak_device_bytes = std::max(total_.peak_device_bytes, report.peak_device_bytes);
  }

  const Report& total() const { return total_; }

  template <class Work>
  auto interruptibly(Work work) {
    try {
      return work();
    } catch (const Cancelled&) {
      throw Interrupted(interrupt_.signal());
    }
  }

 private:
  Interrupt interrupt_;
  std::optional<ProgressBar> bar_;
  Report total_;
};

}  // namespace

void run_eval(const EvalRequest& request) {
  Engine engine(request.engine);
  const auto text = program_text(request);
  const auto stored = stored_variables(request);
  auto bindings = bindings_of(request, stored);
  std::optional<Runs> runs(std::in_place);
  bindings.lookahead = {
      &engine, runs->options(), [&](const Report& report) { runs->add(report); },
      stored.empty() ? "" : std::filesystem::absolute(stored[0].file).parent_path(),
      request.explain};
  const auto program = runs->interruptibly([&] { return Program(text, bindings); });

  auto outputs = file_outputs(request, program, text);
  std::vector<Shown> shown;
  for (auto& result : program.results()) {
    if (std::ranges::count(stored, result.name.substr(0, result.name.find('[')), &Stored::name) !=
        0)
      continue;
    shown.emplace_back(std::move(result),
                       request.json && !request.explain ? Shown::Form::json : Shown::Form::text);
  }
  if (outputs.empty() && shown.empty()) {
    throw ProgramError(
        "there is nothing to compute; give a program such as 'y = a + b', or -f FILE");
  }
  for (auto& result : shown) result.request(outputs);

  if (request.explain) {
    runs.reset();
    const auto plan = engine.explain(outputs);
    return request.json ? print_json({{"plan", plan}}) : fmt::print("{}", plan);
  }
  auto options = runs->options();
  options.trace = request.trace;
  runs->add(runs->interruptibly([&] { return engine.run(outputs, options); }));
  const auto report = runs->total();
  runs.reset();  // A signal ends the printing at once.
  if (request.json) return print_json(to_json(shown, report));
  for (const auto& result : shown) fmt::print("{}\n", result.text());
}

}  // namespace headrace::command
