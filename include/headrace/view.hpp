// Pictures of arrays of any size. See docs/view.md.
#pragma once

#include <headrace/engine.hpp>

#pragma GCC visibility push(default)
namespace headrace {

struct Subject {
  std::string name;  ///< For the legend, and for errors.
  Array array;
};

struct ViewOptions {
  enum class Medium : std::uint8_t { png, coloured_text, plain_text };

  Medium medium = Medium::png;
  /// The most pixels in the plot, or letters on the screen. With zeros, it has a default size.
  std::pair<int, int> size{};
  std::string title{};
  // These take the place of the names and units that the array has.
  std::optional<std::string> xlabel{};
  std::optional<std::string> ylabel{};
  bool lines = false;  ///< Whether an array of two axes is several lines, and not an image.
  /// "mean", "max" or "min" of the elements that share a pixel. By default an image has their mean,
  /// and a line spans them all.
  std::string reduce{};
  std::vector<double> range{};  ///< Empty, or the values at the ends of the scale.
  std::string colors{};
  bool log = false;  ///< For the values.
  bool logx = false;
  bool logy = false;  ///< For an image's rows. For lines it is the same as `log`.
};

/// The bytes of a PNG file, or text for a terminal. Several subjects are lines. `runs` has the
/// engine that reduces them.
std::string view(const std::vector<Subject>& subjects, const ViewOptions& options = {},
                 const Lookahead& runs = {});

/// Throws ProgramError unless its name suits a PNG, and it replaces nothing but another.
void check_picture_path(const std::filesystem::path& file);
/// Checks that too.
void save_picture(std::string_view png, const std::filesystem::path& file);

}  // namespace headrace
#pragma GCC visibility pop
