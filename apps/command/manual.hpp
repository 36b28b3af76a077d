#pragma once

#include <CLI/CLI.hpp>

namespace headrace::command {

/// headrace(1) in roff, made from the command's own definition.
std::string manual_page(const CLI::App& app);

}  // namespace headrace::command
