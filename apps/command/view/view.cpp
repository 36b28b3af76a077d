#include "view.hpp"

#include <fmt/ranges.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <algorithm>
#include <cmath>
#include <headrace/error.hpp>
#include <headrace/text.hpp>

#include "console.hpp"
#include "interrupt.hpp"
#include "png.hpp"
#include "terminal.hpp"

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

/// The last result, and its title.
std::pair<Array, std::string> subject_of(Job source, const Lookahead& lookahead) {
  constexpr std::size_t longest_title = 100;
  auto title = source.program;
  if (names_a_dataset(source)) {
    const auto [file, dataset] = locate(source.program);
    if (file.native().find("://") != std::string::npos)
      title = file.native() + (dataset.empty() ? "" : ":") + dataset;
    source.inputs = {"x=" + source.program};
    source.program = "x";
  }
  auto bindings = bindings_of(source);
  bindings.lookahead = lookahead;
  const auto results = Program(source.program, bindings).results();
  if (results.empty() || !std::holds_alternative<Array>(results.back().value))
    throw ProgramError("the program must end in an array, as 'log(x[0])' does");
  std::ranges::replace_if(
      title, [](char letter) { return letter == '\n' || letter == '\r'; }, ' ');
  if (title.size() > longest_title) title = "..." + title.substr(title.size() - longest_title);
  return {std::get<Array>(results.back().value), printable(title)};
}

Extent room_for(const ViewRequest& request, const Array& array) {
  const bool is_image =
      std::ranges::count_if(array.shape(), [](auto length) { return length > 1; }) > 1;
  const Extent asked{request.size.first, request.size.second};
  if (!request.png.empty()) return asked.width > 0 ? asked : Extent{900, is_image ? 600 : 360};
  winsize screen{};
  ::ioctl(STDOUT_FILENO, TIOCGWINSZ, &screen);
  return room_in(asked.width > 0     ? asked
                 : screen.ws_col > 0 ? Extent{screen.ws_col, screen.ws_row}
                                     : Extent{80, 30},
                 is_image);
}

void check_range(const ScaleOptions& scale) {
  const auto& range = scale.range;
  if (range.empty() || (range.size() == 2 && range[0] < range[1] && std::isfinite(range[0]) &&
                        std::isfinite(range[1]) && (!scale.logarithmic || range[0] > 0)))
    return;
  throw ProgramError(fmt::format("--range takes a lower and a higher number{}, not {}",
                                 scale.logarithmic ? ", above 0 with --log" : "",
                                 fmt::join(range, ",")));
}

}  // namespace

void run_view(ViewRequest request) {
  command::apply(request.flags, request.source);
  check_range(request.scale);
  if (!request.png.empty()) check_png_path(request.png);
  const Interrupt interrupt;
  const auto overview = interrupt.during([&] {
    Console console;
    Engine engine(request.source.options.engine);
    const auto watch = console.watching(interrupt.token());
    const auto subject = subject_of(request.source, {&engine, watch});
    return overview_of(
        subject.first,
        {subject.second, room_for(request, subject.first), request.scale.logarithmic}, engine,
        watch);
  });
  const Scale scale(overview, request.scale);
  if (!request.png.empty()) return save_png(overview, scale, request.png);
  const bool has_colours = ::isatty(STDOUT_FILENO) != 0 && std::getenv("NO_COLOR") == nullptr;
  fmt::print("{}", text_of(overview, scale, has_colours ? Ink::colours : Ink::shades));
}

}  // namespace headrace::command
