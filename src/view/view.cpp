#include <headrace/view.hpp>

#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <fstream>

#include "core/errors.hpp"
#include "engine/lookahead.hpp"
#include "view/png.hpp"
#include "view/terminal.hpp"

namespace headrace {
namespace plotting {
namespace {

ViewOptions checked(ViewOptions options) {
  const auto check_choice = [](std::string& given, std::string_view option,
                               const std::vector<std::string>& choices) {
    given = lower_case(given);
    if (!given.empty() && std::ranges::count(choices, given) == 0)
      fail<ProgramError>("{} is one of {}, not '{}'", option, listed(choices), printable(given));
  };
  check_choice(options.colors, "colors", colour_map_names());
  check_choice(options.reduce, "reduce", {"mean", "max", "min"});
  const auto [least, most] = std::minmax(options.size.first, options.size.second);
  if (options.size != std::pair(0, 0) && (least < 8 || most > 8192))
    fail<ProgramError>("a size is two numbers from 8 to 8192, not {} and {}", options.size.first,
                       options.size.second);
  return options;
}

void check_range(const ViewOptions& options) {
  const auto& range = options.range;
  if (range.empty() || (range.size() == 2 && range[0] < range[1] && std::isfinite(range[0]) &&
                        std::isfinite(range[1]) && (!options.log || range[0] > 0)))
    return;
  fail<ProgramError>("range takes a lower and a higher number{}, not {}",
                     options.log ? ", above 0 on a logarithmic scale" : "", fmt::join(range, ","));
}

Extent room_for(const ViewOptions& options, bool is_image) {
  const Extent asked{options.size.first, options.size.second};
  if (options.medium == ViewOptions::Medium::png)
    return asked.width > 0 ? asked : Extent{900, is_image ? 600 : 360};
  return room_in(asked.width > 0 ? asked : Extent{80, 30}, is_image);
}

}  // namespace
}  // namespace plotting

std::string view(const std::vector<Subject>& subjects, const ViewOptions& options,
                 const Lookahead& runs) {
  using namespace plotting;
  auto given = checked(options);
  if (subjects.empty()) throw ProgramError("there is nothing to draw");
  if (given.medium == ViewOptions::Medium::png) require_png();
  const auto long_axes = [](const Subject& each) {
    return std::ranges::count_if(each.array.shape(), [](auto length) { return length > 1; });
  };
  const bool is_image = !given.lines && subjects.size() == 1 && long_axes(subjects[0]) > 1;
  given.log |= given.logy && !is_image;
  check_range(given);
  const Reducer reducer{runs.engine != nullptr ? *runs.engine : default_engine(), runs.run, given,
                        room_for(given, is_image)};
  auto overview = is_image ? reducer.image_of(subjects[0]) : reducer.lines_of(subjects);
  if (given.xlabel) overview.across.label = printable(*given.xlabel);
  if (given.ylabel)
    (overview.down ? overview.down->label : overview.units) = printable(*given.ylabel);
  const Scale scale(overview, given);
  if (given.medium == ViewOptions::Medium::png) return png_of(overview, scale);
  return text_of(overview, scale,
                 given.medium == ViewOptions::Medium::coloured_text ? Ink::colours : Ink::shades);
}

void check_picture_path(const std::filesystem::path& file) {
  const auto name = printable(file.string());
  std::error_code absent;
  if (!is_directory(absolute(file).parent_path(), absent))
    fail<ProgramError>("the folder of {} does not exist", name);
  if (is_directory(file, absent) || (is_regular_file(file, absent) && !is_empty(file))) {
    std::string start(8, '\0');
    std::ifstream(file, std::ios::binary).read(start.data(), std::ssize(start));
    if (start != "\x89PNG\r\n\x1a\n")
      fail<ProgramError>("{} exists and is not a PNG; choose another name", name);
  }
  if (file.has_extension() && lower_case(file.extension().native()) != ".png")
    fail<ProgramError>("{}: a picture is written only as PNG, so its name must end in .png", name);
}

void save_picture(std::string_view png, const std::filesystem::path& file) {
  check_picture_path(file);
  if (!(std::ofstream(file, std::ios::binary) << png << std::flush))
    fail<ResourceError>("{}: cannot be written: {}", printable(file.string()),
                        system_message(errno));
}

}  // namespace headrace
