#include "completion.hpp"

#include <fmt/ranges.h>

namespace headrace::command {
namespace {

/// What may follow a flag, or stand in the place of a positional argument.
struct Follower {
  explicit Follower(const CLI::Option& option)
      : type(option.get_expected_min() > 0 ? option.get_type_name() : ""),
        choices(fmt::format("{}", fmt::join(choices_of(type), " "))),
        is_path(type == "DIR" || type == "TEXT" || type.find("FILE") != std::string::npos) {}

  std::string type;  ///< Empty if nothing does.
  std::string choices;
  bool is_path;
};

std::vector<std::string> spellings_of(const CLI::Option& option) {
  std::vector<std::string> flags;
  for (const auto& name : option.get_snames()) flags.push_back("-" + name);
  for (const auto& name : option.get_lnames()) flags.push_back("--" + name);
  return flags;
}

/// All three shells read this as the text.
std::string in_quotes(std::string_view text) {
  std::string result = "'";
  for (const char letter : text) result += letter == '\'' ? R"('\'')" : std::string{letter};
  return result + "'";
}

// Where no word is offered, bash completes the names of files, after "NAME=" too.
std::string bash_script(const CLI::App& app) {
  std::string names;
  std::string flags;
  std::string values;
  for (const auto* command : app.get_subcommands({})) {
    const auto& name = command->get_name();
    names += name + ' ';
    std::string words;
    for (const auto* option : command->get_options()) {
      const Follower follower(*option);
      if (option->get_positional() && !follower.choices.empty())
        values += fmt::format("    {0}:{0}) words='{1}' ;;\n", name, follower.choices);
      for (const auto& flag : spellings_of(*option)) {
        words += flag + ' ';
        if (!follower.choices.empty())
          values += fmt::format("    {}:{}) words='{}' ;;\n", name, flag, follower.choices);
      }
    }
    flags += fmt::format("    {}:-*) words='{}' ;;\n", name, words);
  }
  return fmt::format(R"(_headrace() {{
  local words= flag=$3
  [[ $flag == = ]] && flag=${{COMP_WORDS[COMP_CWORD-2]}}
  case ${{COMP_WORDS[1]}}:$flag in
{}  esac
  case ${{COMP_WORDS[1]}}:$2 in
{}  esac
  ((COMP_CWORD > 1)) || words='{}--help --version'
  mapfile -t COMPREPLY < <(compgen -W "$words" -- "$2")
}}
complete -o default -F _headrace headrace
)",
                     values, flags, names);
}

std::string zsh_action(const Follower& follower) {
  if (follower.type.empty()) return "";
  if (!follower.choices.empty()) return fmt::format(":value:({})", follower.choices);
  return !follower.is_path                    ? ":value: "
         : follower.type.starts_with("NAME=") ? R"(:file:{compset -P "*="; _files})"
                                              : ":file:_files";
}

std::string zsh_script(const CLI::App& app) {
  std::string names;
  std::string cases;
  for (const auto* command : app.get_subcommands({})) {
    names += "\n    " + in_quotes(command->get_name() + ':' + command->get_description());
    cases += fmt::format("  {}) _arguments -S", command->get_name());
    for (const auto* option : command->get_options()) {
      const auto action = zsh_action(Follower(*option));
      if (option->get_positional()) cases += " \\\n    " + in_quotes(action);
      for (const auto& flag : spellings_of(*option))
        cases += " \\\n    " + in_quotes(fmt::format("*{}{}[{}]{}", flag,
                                                     flag.size() > 2 && !action.empty() ? "=" : "",
                                                     option->get_description(), action));
    }
    cases += " ;;\n";
  }
  return fmt::format(R"(#compdef headrace
if ((CURRENT == 2)); then
  local -a names=({})
  _describe command names
  return
fi
shift words
((CURRENT--))
case $words[1] in
{}esac
)",
                     names, cases);
}

std::string fish_script(const CLI::App& app) {
  std::string script;
  for (const auto* command : app.get_subcommands({})) {
    script += fmt::format("complete -c headrace -n __fish_use_subcommand -f -a {} -d {}\n",
                          command->get_name(), in_quotes(command->get_description()));
    for (const auto* option : command->get_options()) {
      const Follower follower(*option);
      if (option->get_positional() && follower.choices.empty()) continue;
      script += fmt::format("complete -c headrace -n '__fish_seen_subcommand_from {}'",
                            command->get_name());
      for (const auto& name : option->get_snames()) script += " -s " + name;
      for (const auto& name : option->get_lnames()) script += " -l " + name;
      if (!follower.type.empty())
        script += follower.is_path ? " -r" : " -x -a " + in_quotes(follower.choices);
      script += fmt::format(" -d {}\n", in_quotes(option->get_description()));
    }
  }
  return script;
}

}  // namespace

std::vector<std::string> choices_of(const std::string& type) {
  if (type == "CODEC") return {"none", "gzip", "zstd", "lz4", "bitshuffle-lz4"};
  if (type == "RULE") return {"error", "wrap"};
  if (type == "DEVICE") return {"auto", "cpu", "cuda", "opencl"};
  if (type == "SHELL") return {"bash", "zsh", "fish"};
  if (type == "HOW") return {"max", "mean", "min"};
  if (type == "MAP") return {"diverging", "gray", "magma", "viridis"};
  return {};
}

std::string completion_script(const CLI::App& app, std::string_view shell) {
  return shell == "bash" ? bash_script(app) : shell == "zsh" ? zsh_script(app) : fish_script(app);
}

}  // namespace headrace::command
