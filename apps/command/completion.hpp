// Scripts for the Tab key, made from the command's own definition.
#pragma once

#include <CLI/CLI.hpp>

namespace headrace::command {

/// The words to offer for a value of this type, such as CODEC.
std::vector<std::string> choices_of(const std::string& type);

/// For bash, zsh or fish.
std::string completion_script(const CLI::App& app, std::string_view shell);

}  // namespace headrace::command
