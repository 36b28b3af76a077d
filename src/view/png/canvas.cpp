#include "view/png/canvas.hpp"

#include <freetype/freetype.h>
#include <png.h>

#include <algorithm>
#include <filesystem>
#include <headrace/error.hpp>
#include <mutex>

// The font is part of the program, as the nodes of a cluster often have none.
asm(".pushsection .rodata\n"
    "headrace_font: .incbin \"" HEADRACE_FONT
    "\"\n"
    "headrace_font_end:\n"
    ".popsection");
extern "C" [[gnu::visibility("hidden")]] const FT_Byte headrace_font, headrace_font_end;

namespace headrace::plotting {
namespace {

std::mutex font_mutex;  ///< A face holds the glyph that was last loaded.

FT_Face font() {
  static auto* const loaded = [] {
    FT_Library library = nullptr;
    FT_Face face = nullptr;
    if (FT_Init_FreeType(&library) != 0 ||
        FT_New_Memory_Face(library, &headrace_font, &headrace_font_end - &headrace_font, 0,
                           &face) != 0 ||
        FT_Set_Pixel_Sizes(face, 0, 13) != 0)
      throw ResourceError("FreeType cannot load the font");
    return face;
  }();
  return loaded;
}

/// Calls `visit` with each letter's glyph and how far in it starts. Returns where the text ends.
template <class Visit>
int for_each_glyph(const std::string& text, Visit visit) {
  const std::scoped_lock lock(font_mutex);
  int x = 0;
  for (const char32_t letter : std::filesystem::path(text).u32string()) {
    if (FT_Load_Char(font(), letter, FT_LOAD_RENDER) != 0) continue;
    visit(*font()->glyph, x);
    x += static_cast<int>(font()->glyph->advance.x / 64);
  }
  return x;
}

}  // namespace

Canvas::Canvas(Extent extent)
    : extent_(extent),
      pixels_(static_cast<std::size_t>(extent.width) * extent.height, {255, 255, 255}) {}

Colour* Canvas::pixel(int x, int y) {
  const bool inside = x >= 0 && y >= 0 && x < extent_.width && y < extent_.height;
  return inside ? &pixels_[static_cast<std::size_t>(y) * extent_.width + x] : nullptr;
}

void Canvas::fill(int x, int y, Extent extent, Colour colour) {
  for (int row = y; row < y + extent.height; ++row) {
    for (int column = x; column < x + extent.width; ++column) {
      if (auto* at = pixel(column, row)) *at = colour;
    }
  }
}

void Canvas::write(int x, int y, const std::string& text) {
  constexpr int baseline = 13;
  for_each_glyph(text, [&](const FT_GlyphSlotRec& glyph, int start) {
    for (int row = 0; std::cmp_less(row, glyph.bitmap.rows); ++row) {
      for (int column = 0; std::cmp_less(column, glyph.bitmap.width); ++column) {
        auto* at =
            pixel(x + start + glyph.bitmap_left + column, y + baseline - glyph.bitmap_top + row);
        if (at == nullptr) continue;
        const int ink = glyph.bitmap.buffer[row * glyph.bitmap.pitch + column];
        for (auto& level : *at) level = level * (255 - ink) / 255;
      }
    }
  });
}

std::string Canvas::png() const {
  png_image image{};
  image.version = PNG_IMAGE_VERSION;
  image.width = extent_.width;
  image.height = extent_.height;
  image.format = PNG_FORMAT_RGB;
  std::string bytes(PNG_IMAGE_PNG_SIZE_MAX(image), '\0');
  auto size = bytes.size();
  if (png_image_write_to_memory(&image, bytes.data(), &size, 0, pixels_.data(), 0, nullptr) == 0)
    throw ResourceError(image.message);
  bytes.resize(size);
  return bytes;
}

int width_of(const std::string& text) {
  return for_each_glyph(text, [](const FT_GlyphSlotRec&, int) {});
}

void require_png() {}

}  // namespace headrace::plotting
