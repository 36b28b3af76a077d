#pragma once

#include <filesystem>

#include "view/png.hpp"

namespace headrace::command {

/// White pixels to draw on. What falls outside is dropped.
class Canvas {
 public:
  static constexpr int letter_height = 16;

  explicit Canvas(Extent extent);

  void fill(int x, int y, Extent extent, Colour colour);
  /// From its top left corner. The text is UTF-8.
  void write(int x, int y, const std::string& text);
  /// Throws ResourceError.
  void save_png(const std::filesystem::path& file) const;

 private:
  Colour* pixel(int x, int y);

  Extent extent_;
  std::vector<Colour> pixels_;
};

/// In pixels.
int width_of(const std::string& text);

}  // namespace headrace::command
