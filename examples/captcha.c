// The renderer of captcha.ppl. It knows nothing of probability.
#include <stdint.h>

enum { kGlyphWidth = 5, kGlyphHeight = 7 };

// clang-format off
static const char* const kFont[kGlyphHeight] = {
    ".###. ..#.. .###. ####. ...#. ##### ..##. ##### .###. .###.",
    "#...# .##.. #...# ....# ..##. #.... .#... ....# #...# #...#",
    "#...# ..#.. ....# ....# .#.#. ####. #.... ...#. #...# #...#",
    "#...# ..#.. ...#. .###. #..#. ....# ####. ..#.. .###. .####",
    "#...# ..#.. ..#.. ....# ##### ....# #...# .#... #...# ....#",
    "#...# ..#.. .#... ....# ...#. #...# #...# .#... #...# ...#.",
    ".###. .###. ##### ####. ...#. .###. .###. .#... .###. .##..",
};
// clang-format on

// Draws glyphs, each given as three numbers: its digit, its left column and its top row. The picture shows
// `width` columns from `first` on, row by row, and arrives blank.
void render(const int64_t* glyphs, int64_t glyphs_length, int64_t first, int64_t width, int64_t height,
            int64_t* picture, int64_t picture_length) {
  (void)picture_length;
  for (int64_t i = 0; i + 2 < glyphs_length; i += 3) {
    const int64_t digit = glyphs[i];
    for (int64_t row = 0; row < kGlyphHeight; ++row) {
      for (int64_t column = 0; column < kGlyphWidth; ++column) {
        const int64_t x = glyphs[i + 1] + column - first;
        const int64_t y = glyphs[i + 2] + row;
        if (x < 0 || x >= width || y < 0 || y >= height) continue;
        if (kFont[row][digit * (kGlyphWidth + 1) + column] == '#') picture[y * width + x] = 1;
      }
    }
  }
}
