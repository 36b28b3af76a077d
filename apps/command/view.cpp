#include "view.hpp"

#include <fmt/format.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <algorithm>
#include <headrace/error.hpp>

#include "console.hpp"
#include "interrupt.hpp"

namespace headrace::command {
namespace {

bool names_a_dataset(const Job& source) {
  const auto has = [&](std::string_view part) {
    return source.program.find(part) != std::string::npos;
  };
  std::error_code absent;
  return source.inputs.empty() &&
         (!has("(") || has(":/") || exists(locate(source.program).file, absent));
}

/// The last result, or for lines all of them. One by itself is named by the text that gives it.
std::vector<Subject> subjects_of(const ViewRequest& request, const Lookahead& lookahead) {
  constexpr std::size_t longest_name = 100;
  auto source = request.source;
  auto text = source.program;
  if (!request.file.empty()) {
    source.read_program(request.file);
  } else if (text.empty()) {
    throw ProgramError("view needs a dataset, a program or -f FILE");
  } else if (names_a_dataset(source)) {
    const auto [file, dataset] = locate(source.program);
    if (file.native().find("://") != std::string::npos)
      text = file.native() + (dataset.empty() ? "" : ":") + dataset;
    source.inputs = {"x=" + source.program};
    source.program = "x";
  }
  auto bindings = bindings_of(source);
  bindings.lookahead = lookahead;
  const auto results = Program(source.program, bindings).results();
  if (results.empty() || !std::holds_alternative<Array>(results.back().value))
    throw ProgramError("the program must end in an array, as 'log(x[0])' does");
  std::vector<Subject> subjects;
  for (const auto& result : results) {
    const auto* array = std::get_if<Array>(&result.value);
    if (&result == &results.back() ||
        (request.options.lines && array != nullptr && array->ndim() > 0))
      subjects.push_back({result.name, *array});
  }
  const bool is_one_line = text.find_first_of("\r\n") == std::string::npos;
  if (subjects.size() == 1 && !text.empty() && text.size() <= longest_name && is_one_line)
    subjects[0].name = text;
  return subjects;
}

void fit_to_screen(ViewOptions& options) {
  const bool has_colours = ::isatty(STDOUT_FILENO) != 0 && std::getenv("NO_COLOR") == nullptr;
  options.medium =
      has_colours ? ViewOptions::Medium::coloured_text : ViewOptions::Medium::plain_text;
  winsize screen{};
  ::ioctl(STDOUT_FILENO, TIOCGWINSZ, &screen);
  if (options.size.first == 0 && screen.ws_col > 0)
    options.size = {std::clamp<int>(screen.ws_col, 8, 8192),
                    std::clamp<int>(screen.ws_row, 8, 8192)};
}

}  // namespace

void run_view(ViewRequest request) {
  command::apply(request.flags, request.source);
  request.png.empty() ? fit_to_screen(request.options) : check_picture_path(request.png);
  const Interrupt interrupt;
  const auto picture = interrupt.during([&] {
    Console console;
    Engine engine(request.source.options.engine);
    const Lookahead runs{&engine, console.watching(interrupt.token())};
    return view(subjects_of(request, runs), request.options, runs);
  });
  request.png.empty() ? fmt::print("{}", picture) : save_picture(picture, request.png);
}

}  // namespace headrace::command
