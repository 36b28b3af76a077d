#pragma once

#include <headrace/engine.hpp>

namespace headrace::command {

/// The arguments of `headrace eval`.
struct EvalRequest {
  std::string text;
  std::string file;
  std::vector<std::string> inputs;
  std::vector<std::string> outputs;
  std::vector<std::string> parameters;
  std::vector<std::string> stacked;
  std::vector<std::string> dims;
  std::vector<std::string> attributes;
  std::string chunks;
  OpenOptions open;
  EngineOptions engine;
  SaveOptions save;
  std::string trace;
  bool explain = false;
  bool json = false;
};

/// Throws Interrupted if a signal stopped the run.
void run_eval(const EvalRequest& request);

}  // namespace headrace::command
