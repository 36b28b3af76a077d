#include "core/errors.hpp"
#include "jobs/request.hpp"

#include <fmt/ranges.h>
#include <toml++/toml.h>

#include <algorithm>
#include <fstream>
#include <headrace/headrace.hpp>
#include <sstream>

#include "io/remote/url.hpp"
#include "jobs/items.hpp"
#include "jobs/specs.hpp"

namespace headrace::jobs {
namespace {

namespace fs = std::filesystem;

std::string place_of(const toml::source_region& where) {
  return fmt::format("{}, line {}", printable(where.path ? *where.path : ""), where.begin.line);
}

[[noreturn]] void refuse(const toml::node& node, std::string_view problem) {
  fail<ProgramError>("{}: {}", place_of(node.source()), problem);
}

using Entries = std::vector<std::pair<std::string, const toml::node*>>;

/// In the file's order.
Entries entries_of(const toml::node& node, std::string_view name) {
  if (!node.is_table()) refuse(node, fmt::format("{0} must be a table, under a line [{0}]", name));
  Entries entries;
  for (const auto& [key, value] : *node.as_table()) entries.emplace_back(key.str(), &value);
  std::ranges::sort(entries, std::less<>(),
                    [](const auto& entry) { return entry.second->source().begin; });
  return entries;
}

std::string text_of(const toml::node& node, std::string_view name) {
  auto text = node.value_or(std::string());
  if (text.empty() || text.find('\0') != std::string::npos)
    refuse(node, fmt::format("'{}' must be some text, in quotes", printable(name)));
  return text;
}

/// In double quotes, TOML reads the \n of "out\new.h5" as a line break.
void refuse_escapes(const toml::node& node, std::string_view name) {
  const auto text = node.value_or(std::string());
  if (std::ranges::any_of(text, [](unsigned char letter) { return letter < ' '; })) {
    refuse(node, fmt::format("'{}' holds a control character, as a backslash in double quotes "
                             "starts an escape; write a path with /, not as \"{}\"",
                             printable(name), printable(text)));
  }
}

std::string path_of(const toml::node& node, std::string_view name) {
  refuse_escapes(node, name);
  return text_of(node, name);
}

/// One, or a list of them.
std::vector<std::string> paths_of(const toml::node& node, std::string_view name) {
  if (!node.is_array()) return {path_of(node, name)};
  std::vector<std::string> paths;
  for (const auto& item : *node.as_array()) paths.push_back(path_of(item, name));
  if (paths.empty()) refuse(node, fmt::format("'{}' lists no file", printable(name)));
  return paths;
}

std::string python_literal(const toml::node& node) {
  if (node.is_boolean()) return node.value_or(false) ? "True" : "False";
  if (node.is_integer()) return std::to_string(node.value_or(std::int64_t{0}));
  if (node.is_floating_point()) {
    const auto text = fmt::format("{}", node.value_or(0.0));
    return text.find_first_of(".en") == std::string::npos ? text + ".0" : text;
  }
  if (node.is_string()) {
    std::string literal = "'";
    for (const char letter : node.value_or(std::string())) {
      if (letter == '\\' || letter == '\'' || letter == '\n') literal += '\\';
      literal += letter == '\n' ? 'n' : letter;
    }
    return literal + "'";
  }
  if (!node.is_array()) refuse(node, "a value must be a number, true, false, some text or a list");
  std::vector<std::string> items;
  for (const auto& item : *node.as_array()) items.push_back(python_literal(item));
  return fmt::format("[{}]", fmt::join(items, ", "));
}

/// What a flag would be given, each time. A table gives NAME=VALUE, or NAME.KEY=VALUE.
std::vector<std::string> flag_values(const toml::node& node, const std::string& name = {}) {
  std::vector<std::string> values;
  if (node.is_table()) {
    for (const auto& [key, value] : entries_of(node, name)) {
      for (auto& each : flag_values(*value, name.empty() ? key : fmt::format("{}.{}", name, key)))
        values.push_back(std::move(each));
    }
  } else if (name.find('.') != std::string::npos) {
    std::ostringstream json;
    json << toml::json_formatter(node);
    values.push_back(
        fmt::format("{}={}", name, node.is_floating_point() ? python_literal(node) : json.str()));
  } else if (!name.empty()) {
    values.push_back(fmt::format("{}={}", name, fmt::join(flag_values(node), ",")));
  } else if (node.is_array()) {
    for (const auto& item : *node.as_array()) values.push_back(item.value_or(python_literal(item)));
  } else {
    values.push_back(node.value_or(python_literal(node)));
  }
  return values;
}

void check_name(const std::string& name, const toml::node& value) {
  const std::vector<std::string> own{"program", "program_file", "foreach"};
  if (std::ranges::count(own, name) != 0)
    refuse(value, fmt::format("'{}' must come before the first line in brackets", name));
  if (name.empty() || name.find('=') != std::string::npos)
    refuse(value, fmt::format("'{}' cannot be a name", printable(name)));
}

std::vector<std::string> bindings_in(const toml::node& table, std::string_view title) {
  std::vector<std::string> bindings;
  for (const auto& [name, value] : entries_of(table, title)) {
    check_name(name, *value);
    if (title == "outputs" && text_of(*value, name).starts_with('$'))
      refuse(*value, "a job does not expand variables; for a name that starts with $, write ./$");
    bindings.push_back(name + '=' +
                       (title == "params"   ? python_literal(*value)
                        : title == "inputs" ? list_of_places(paths_of(*value, name))
                                            : path_of(*value, name)));
  }
  return bindings;
}

/// Of at most a few MiB. Throws InputError.
std::string read_text(const fs::path& file) {
  if (io::is_url(file)) throw ProgramError("a job or a program must be a local file, not a URL");
  // More than any program may be, so that a huge file is refused without being read.
  constexpr std::streamsize most = 5 << 20;
  const auto text = std::make_unique_for_overwrite<std::array<char, most>>();
  std::ifstream stream(file, std::ios::binary);
  stream.read(text->data(), most);
  if (!stream.is_open() || stream.bad())
    fail<InputError>("{}: {}", printable(file.string()), system_message(errno));
  return {text->data(), text->data() + stream.gcount()};
}

Job job_of(const toml::table& table, const std::string& file) {
  Job job{.folder = fs::path(file).parent_path(), .name = file};
  for (const auto& [key, value] : entries_of(table, {})) {
    if (key == "program" || key == "program_file") {
      if (table.contains("program") && table.contains("program_file"))
        refuse(*value, "a job has either a program or a program_file");
      job.program = key == "program" ? text_of(*value, key)
                                     : read_text(job.folder / with_home(path_of(*value, key)));
    } else if (key == "foreach") {
      for (const auto& path : paths_of(*value, key)) job.foreach.push_back(with_home(path));
    } else if (key == "inputs" || key == "outputs" || key == "params") {
      (key == "inputs"    ? job.inputs
       : key == "outputs" ? job.outputs
                          : job.parameters) = bindings_in(*value, key);
    } else if (key == "options") {
      for (const auto& [name, option] : entries_of(*value, key)) {
        check_name(name, *option);
        refuse_escapes(*option, name);
        const auto values = flag_values(*option);
        try {
          job.options.set(name, values);
        } catch (const ProgramError& error) {
          refuse(*option, error.what());
        }
      }
    } else {
      refuse(*value, fmt::format("'{}' is no key of a job{}", printable(key),
                                 nearest_or_all(key, {"program", "program_file", "foreach",
                                                      "inputs", "outputs", "params", "options"})));
    }
  }
  if (!table.contains("program") && !table.contains("program_file"))
    fail<ProgramError>("{} has neither a program nor a program_file", printable(file));
  return job;
}

bool has_word(const std::string& text, const std::string& word) {
  const auto is_letter = [&](std::size_t at) {
    return at < text.size() &&
           (std::isalnum(static_cast<unsigned char>(text[at])) != 0 || text[at] == '_');
  };
  for (auto at = text.find(word); at != std::string::npos; at = text.find(word, at + 1)) {
    if (!is_letter(at - 1) && !is_letter(at + word.size())) return true;
  }
  return false;
}

/// Replaces the binding of that name, or adds one for a name that the program has.
void rebind(std::vector<std::string>& bindings, const std::string& binding,
            const std::string& program, std::string_view what) {
  const auto wanted = binding.substr(0, binding.find('='));
  std::vector<std::string> names;
  for (auto& each : bindings) {
    if (names.emplace_back(each.substr(0, each.find('='))) != wanted) continue;
    each = binding;
    return;
  }
  if (!has_word(program, wanted))
    fail<ProgramError>("{} names '{}', which the job does not have{}", in_own_words(what),
                       printable(wanted), did_you_mean(wanted, names));
  bindings.push_back(binding);
}

/// A path from the current folder, as a job in another would spell it. Stamps go by that spelling.
std::string as_seen_from(const fs::path& folder, const std::string& given) {
  auto path = with_home(given);
  if (io::is_url(path) || path.starts_with("{path}") || path.starts_with("{dir}")) return path;
  auto from = fs::current_path();
  while (path.starts_with("./") || path.starts_with("../")) {
    if (path.starts_with("../")) from = from.parent_path();
    path.erase(0, path.find_first_not_of('/', path.find('/')));
  }
  const auto inside = (canonical(folder.empty() ? "." : folder) / "").native();
  const auto whole = (from / path).native();
  if (whole.starts_with(inside)) return whole.substr(inside.size());
  return path.starts_with('/')
             ? path
             : (from.lexically_relative(canonical(fs::path(inside))) / path).native();
}

}  // namespace
}  // namespace headrace::jobs

namespace headrace {

Job Job::read(const std::filesystem::path& file) {
  try {
    return jobs::job_of(toml::parse(jobs::read_text(file), file.string()), file.string());
  } catch (const toml::parse_error& error) {
    fail<ProgramError>("{}: {}", jobs::place_of(error.source()), printable(error.description()));
  }
}

void Job::read_program(const std::filesystem::path& file) { program = jobs::read_text(file); }

void Job::set_parameter(const std::string& setting) {
  jobs::split_binding(setting, "--set", "NAME=VALUE");
  jobs::rebind(parameters, setting, program, "--set");
}

void Job::set_items(const std::vector<std::string>& patterns) {
  if (std::ranges::none_of(inputs, jobs::has_placeholder))
    throw ProgramError(
        "no input of this job has a placeholder such as {path}, so all the items would read the "
        "same files");
  this->foreach.clear();  // Alone, clang-format takes this name for a loop.
  for (const auto& each : patterns) {
    if (each.empty()) throw ProgramError("an item's name cannot be empty");
    this->foreach.push_back(jobs::as_seen_from(folder, each));
  }
  keeps_other_rows = true;
}

void Job::set_input(const std::string& binding) {
  const bool had_placeholder = std::ranges::any_of(inputs, jobs::has_placeholder);
  jobs::rebind(inputs, jobs::with_places(binding, {}, std::bind_front(jobs::as_seen_from, folder)),
               program, "an input");
  if (had_placeholder && std::ranges::none_of(inputs, jobs::has_placeholder))
    throw ProgramError(
        "this leaves no input with a placeholder such as {path}, so all the items would read the "
        "same files; name the items instead");
}

}  // namespace headrace
