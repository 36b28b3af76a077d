#include "eval.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <fstream>

#include "console.hpp"
#include "evaluation.hpp"
#include "interrupt.hpp"
#include "outputs.hpp"
#include "proof.hpp"
#include "specs.hpp"
#include "stamp.hpp"

namespace headrace::command {

bool EvalRequest::speaks() const {
  return engine.ranks == nullptr || engine.alone || engine.ranks->rank() == 0;
}

std::string read_text(const std::string& file) {
  // More than any program may be, so that a huge file is refused without being read.
  std::string text(5 << 20, '\0');
  std::ifstream stream(file, std::ios::binary);
  stream.read(text.data(), std::ssize(text));
  if (!stream.is_open() || stream.bad())
    throw InputError(
        fmt::format("{}: {}", printable(file), std::generic_category().message(errno)));
  text.resize(stream.gcount());
  return text;
}

Bindings bindings_of(const EvalRequest& request, const std::map<std::string, Array>& opened) {
  Bindings bindings;
  auto options = request.open;
  for (const auto& each : stored_variables(request)) options.except.push_back(each.file);
  for (const auto& input : request.inputs) {
    const auto [name, place] = split_binding(input, "-i", dataset_form);
    if (bindings.inputs.contains(name))
      throw ProgramError(fmt::format("two inputs are named '{}'", printable(name)));
    const auto location = locate(place);
    options.stack = std::ranges::count(request.stacked, name) != 0;
    bindings.inputs.emplace(name, opened.contains(name)
                                      ? opened.at(name)
                                      : open(location.file, location.dataset, options));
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

void run_eval(EvalRequest request) {
  const auto text = request.file.empty() ? request.text : read_text(request.file);
  auto bindings = bindings_of(request);
  // A kill may have come after the outputs appeared, as a GPU takes a while to stop.
  const auto stamped = request.resume
                           ? stamp_outputs(request, text, bindings, Stamper::resumed_eval)
                           : std::vector<Stamped>();
  std::optional<Engine> engine;
  std::optional<Evaluation> evaluation;
  {
    const Interrupt interrupt;  // Before and after, a signal ends the process at once.
    Console console(!request.speaks());
    engine.emplace(request.engine);
    interrupt.during([&] {
      const auto watch = console.watching(interrupt.token());
      request.is_stored = are_current(stamped) && !request.explain &&
                          (are_proven(stamped) || prove(stamped, text, bindings, *engine, watch));
      evaluation.emplace(request, text, std::move(bindings), *engine, watch);
    });
    if (evaluation->was_done() && request.speaks())
      console.say("the same run has finished before; to do it again, leave out --resume");
  }
  if (!request.speaks()) return;
  request.json ? print_json(evaluation->json()) : fmt::print("{}", evaluation->text());
}

}  // namespace headrace::command
