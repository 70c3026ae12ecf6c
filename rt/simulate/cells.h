// The data of a simulation. Each number, string and sum in it is a cell, which an `observe` may fill with a
// new draw. passes/simulate.h says how compiled code comes to ask.
#pragma once

#include <string>
#include <unordered_map>
#include <vector>

#include "rt/heap/heap.h"
#include "support/schema.h"

namespace shoal::rt {

class Cells {
 public:
  // Puts a handle in place of each number in `inputs`, which must outlive it, and in all that they refer to.
  // No object may occur twice in them.
  Cells(const Schema& schema, std::vector<Word>& inputs);

  // The current value of a word that may be a handle, or of an object that may hold some. `site` is the place
  // of the use, or 0.
  Word read(Word word, int64_t site);
  Object* read(Object* object, int64_t site);  // borrowed, and not looked into
  Handle copy(Object* object, int64_t site);   // at any depth

  // Both throw Error, and then nothing else may be called, unless `observed` is data that is not yet drawn.
  void draw(Word observed, Word drawn, int64_t site);
  void draw(Object* observed, Object* drawn, int64_t site);

  void forgetDraws();
  bool drewAny() const { return !drawn_.empty(); }
  bool drewIn(const Schema::Input& input) const;

  // Writes the current values over the handles. Returns a warning for each use that came before its draw.
  std::vector<Diagnostic> finish();

 private:
  struct Cell {
    Word* place;
    Word value;
    int64_t readAt = 0;  // the first use of the given value
    int64_t drawnAt = 0;

    Word use(int64_t site) {
      if (drawnAt == 0 && readAt == 0) readAt = site;
      return value;
    }
  };
  struct Drawn {
    size_t cell;
    Word given;
    Handle owner;
  };

  void label(Word* place, bool isReference, std::vector<Object*>& unvisited);
  Cell* cellOf(Word word);
  Cell* cellOf(const Object* object);
  void fill(Cell* cell, Word value, Handle owner, int64_t site);
  void restore();
  const Schema::Input& inputOf(size_t cell) const;
  std::string nameOf(const Cell& cell) const;  // after `restore`

  const Schema& schema_;
  std::vector<Word>& inputs_;
  std::vector<Cell> cells_;
  std::vector<size_t> ends_;  // of each input's cells
  std::unordered_map<const Object*, size_t> objects_;
  std::vector<Drawn> drawn_;
};

}  // namespace shoal::rt
