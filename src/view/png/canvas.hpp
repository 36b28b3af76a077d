#pragma once

#include "view/png.hpp"

namespace headrace::plotting {

/// White pixels to draw on. What falls outside is dropped.
class Canvas {
 public:
  static constexpr int letter_height = 16;

  explicit Canvas(Extent extent);

  void fill(int x, int y, Extent extent, Colour colour);
  /// From its top left corner. The text is UTF-8.
  void write(int x, int y, const std::string& text);
  /// The bytes of a file.
  std::string png() const;

 private:
  Colour* pixel(int x, int y);

  Extent extent_;
  std::vector<Colour> pixels_;
};

/// In pixels.
int width_of(const std::string& text);

}  // namespace headrace::plotting
