#include "rt/simulate/cells.h"

#include <algorithm>
#include <cmath>
#include <set>

#include "rt/methods/run.h"
#include "rt/summary/value.h"
#include "support/format.h"

namespace shoal::rt {
namespace {

// A handle is this plus the cell's number. As a real it is a quiet NaN that no arithmetic makes, and as an
// int it is as unlikely as any other 64 random bits.
constexpr uint64_t kFirstHandle = 0x7FFC'5A17'0000'0000;

// Calls `visit(word, isReference)` on the content of a sum or of a flat array.
template <class Visit>
void forEachWord(Object* object, Visit visit) {
  if (object->kind == ObjectKind::String) return;
  Array* array = object->kind == ObjectKind::Array ? static_cast<Array*>(object) : nullptr;
  Word* word = array ? inlineWords(array) : fieldsOf(object);
  for (uint32_t left = array ? array->used : 1; left > 0; --left)
    for (uint32_t i = 0; i < object->words; ++i) visit(word++, i < object->references);
}

// Its references are not counted.
Object* shallowCopy(const Object* object) {
  if (object->kind == ObjectKind::String) return makeString(textOf(object));
  if (object->kind == ObjectKind::Sum)
    return makeSum(tagOf(object), {fieldsOf(object), object->words}, object->references);
  const Array* array = asArray(object);
  Array* copy = shoal_array_new(lengthOf(array), array->words, array->references, ObjectKind::Array);
  for (; copy->used < lengthOf(array); ++copy->used)
    std::copy_n(elementOf(array, copy->used), array->words,
                inlineWords(copy) + size_t{copy->used} * array->words);
  return copy;
}

// A visitor for `walk`, which finds the way to a word.
struct PathFinder {
  const Word* wanted;
  const std::vector<Compound>& stack;
  std::string path;

  void scalar(Schema::Kind /*kind*/, const Value& value) {
    if (value.words + *value.order != wanted) return;
    for (const Compound& parent : stack) {
      const size_t index = parent.next - 1;
      const std::string name = parent.fields ? (*parent.fields)[index].name : "";
      path += !parent.fields ? format("[{}]", index) : name.empty() ? format(".{}", index) : "." + name;
    }
  }
  void nothing() {}
  static bool enter(const Compound& /*compound*/) { return true; }
  bool child(const Compound& /*parent*/) const { return path.empty(); }
  void leave(const Compound& /*compound*/) {}
};

}  // namespace

Cells::Cells(const Schema& schema, std::vector<Word>& inputs) : schema_(schema), inputs_(inputs) {
  std::vector<Object*> unvisited;
  for (const Schema::Input& input : schema.inputs) {
    Word* leaf = &inputs[input.firstGlobal];
    for (const bool isReference : schema.leaves(input.type)) label(++leaf, isReference, unvisited);
    while (!unvisited.empty()) {
      Object* object = unvisited.back();
      unvisited.pop_back();
      forEachWord(object, [&](Word* word, bool isReference) { label(word, isReference, unvisited); });
    }
    ends_.push_back(cells_.size());
  }
}

// A string or a sum is known by its address. An array is no cell, since it keeps its length.
void Cells::label(Word* place, bool isReference, std::vector<Object*>& unvisited) {
  const Word given = *place;
  if (!isReference) {
    place->integer = int64_t(kFirstHandle + cells_.size());
  } else {
    if (!given.object) return;
    unvisited.push_back(given.object);
    if (given.object->kind == ObjectKind::Array) return;
    objects_.emplace(given.object, cells_.size());
  }
  cells_.push_back({place, given});
}

Cells::Cell* Cells::cellOf(Word word) {
  const uint64_t index = uint64_t(word.integer) - kFirstHandle;
  return index < cells_.size() ? &cells_[index] : nullptr;
}

Cells::Cell* Cells::cellOf(const Object* object) {
  const auto found = objects_.find(object);
  return found != objects_.end() ? &cells_[found->second] : nullptr;
}

Word Cells::read(Word word, int64_t site) {
  Cell* cell = cellOf(word);
  return cell ? cell->use(site) : word;
}

Object* Cells::read(Object* object, int64_t site) {
  Cell* cell = cellOf(object);
  return cell ? cell->use(site).object : object;
}

Handle Cells::copy(Object* object, int64_t site) {
  // Places stay null until they are filled, so that what has been made can be freed at any time.
  std::vector<std::pair<Word*, Object*>> unfilled;
  const auto copyOne = [&](Object* original) {
    Object* made = original ? shallowCopy(read(original, site)) : nullptr;
    if (!made) return made;
    forEachWord(made, [&](Word* word, bool isReference) {
      if (isReference) unfilled.emplace_back(word, word->object);
      *word = isReference ? Word{} : read(*word, site);
    });
    return made;
  };
  Handle whole(copyOne(object));
  while (!unfilled.empty()) {
    const auto [place, original] = unfilled.back();
    unfilled.pop_back();
    place->object = copyOne(original);
  }
  return whole;
}

void Cells::fill(Cell* cell, Word value, Handle owner, int64_t site) {
  if (!cell) {
    throw Error(
        Location::unpack(site), "cannot simulate this observation: what it observes is not data",
        "only `data`, or a part or a copy of it, can be drawn anew. Move arithmetic into the "
        "distribution (LogNormal for a logarithm), and declare as `real` what a real distribution gives");
  }
  if (cell->drawnAt != 0) {
    restore();
    throw Error(Location::unpack(site), format("cannot simulate `{}`: it is observed twice, first on line {}",
                                               nameOf(*cell), Location::unpack(cell->drawnAt).line));
  }
  drawn_.push_back({size_t(cell - cells_.data()), cell->value, std::move(owner)});
  cell->value = value;
  cell->drawnAt = site;
}

void Cells::draw(Word observed, Word drawn, int64_t site) {
  fill(cellOf(observed), read(drawn, site), {}, site);
}

void Cells::draw(Object* observed, Object* drawn, int64_t site) {
  if (!drawn) return;  // the content of `none`
  if (!observed) {
    throw Error(Location::unpack(site), "cannot simulate this observation: it would fill a gap in the data",
                "give any value in place of each null");
  }
  if (observed->kind != ObjectKind::Array) {
    Handle value = copy(drawn, site);
    const Word word{.object = value.get()};
    return fill(cellOf(observed), word, std::move(value), site);
  }
  const int64_t length = lengthOf(asArray(observed));
  if (length != lengthOf(asArray(drawn))) {
    throw Error(Location::unpack(site),
                format("cannot simulate this observation: the data has {} elements, but the draw has {}",
                       length, lengthOf(asArray(drawn))),
                "simulated data keeps the shape that it was given");
  }
  for (int64_t index = 0; index < length; ++index) {
    const Word* to = elementOf(asArray(observed), index);
    const Word* from = elementOf(asArray(drawn), index);
    for (uint32_t i = 0; i < observed->references; ++i) draw(to[i].object, from[i].object, site);
    for (uint32_t i = observed->references; i < observed->words; ++i) draw(to[i], from[i], site);
  }
}

void Cells::forgetDraws() {
  for (const Drawn& drawn : drawn_) {
    cells_[drawn.cell].value = drawn.given;
    cells_[drawn.cell].drawnAt = 0;
  }
  drawn_.clear();
}

const Schema::Input& Cells::inputOf(size_t cell) const {
  return schema_.inputs[std::ranges::upper_bound(ends_, cell) - ends_.begin()];
}

bool Cells::drewIn(const Schema::Input& input) const {
  return std::ranges::any_of(drawn_, [&](const Drawn& drawn) { return &inputOf(drawn.cell) == &input; });
}

void Cells::restore() {
  for (const Cell& cell : cells_) *cell.place = cell.value;
}

std::string Cells::nameOf(const Cell& cell) const {
  const Schema::Input& input = inputOf(&cell - cells_.data());
  const Layouts layouts(schema_);
  std::vector<Compound> stack;
  PathFinder finder{cell.place, stack};
  walk(layouts, input.type, {layouts.inLeafOrder(), &inputs_[input.firstGlobal] + 1}, finder, stack);
  return input.name + finder.path;
}

std::vector<Diagnostic> Cells::finish() {
  restore();
  std::vector<Diagnostic> warnings;
  std::set<int64_t> sites;
  for (const Drawn& drawn : drawn_) {
    const Cell& cell = cells_[drawn.cell];
    if (cell.readAt == 0 || !sites.insert(cell.readAt).second) continue;
    warnings.push_back({Location::unpack(cell.readAt),
                        format("this uses the given value of `{}`, since line {} draws it only later",
                               nameOf(cell), Location::unpack(cell.drawnAt).line)});
  }
  return warnings;
}

namespace {

Cells& cellsOf(Lane* lane) { return *particleOf(lane).run->cells; }

}  // namespace

// What passes/simulate.cpp calls.
// NOLINTBEGIN(readability-identifier-naming)
extern "C" {

int64_t shoal_cell_read_int(Lane* lane, int64_t word) {
  return cellsOf(lane).read(Word{.integer = word}, lane->site).integer;
}
double shoal_cell_read_real(Lane* lane, double word) {
  return cellsOf(lane).read(Word{.real = word}, lane->site).real;
}
// Only C code reads an array as a whole.
Object* shoal_cell_read_object(Lane* lane, Object* object) {
  if (object && object->kind == ObjectKind::Array) return cellsOf(lane).copy(object, lane->site).take();
  return Handle::share(cellsOf(lane).read(object, lane->site)).take();
}

void shoal_cell_draw_int(Lane* lane, int64_t observed, int64_t drawn) {
  cellsOf(lane).draw(Word{.integer = observed}, Word{.integer = drawn}, lane->site);
}
void shoal_cell_draw_real(Lane* lane, double observed, double drawn) {
  cellsOf(lane).draw(Word{.real = observed}, Word{.real = drawn}, lane->site);
}
void shoal_cell_draw_object(Lane* lane, Object* observed, Object* drawn) {
  cellsOf(lane).draw(observed, drawn, lane->site);
}

// A weight of zero rejects the run, which is exact. No single run can stand for any other weight.
void shoal_cell_weigh(Lane* lane, double logWeight) {
  if (lane->depth > 0 || logWeight == 0 || !std::isfinite(logWeight)) return;
  throw Error(Location::unpack(lane->site), "cannot simulate a `factor`: it has no distribution to draw from",
              "write it as `observe data ~ d;`, declaring the distribution if the library lacks it");
}
}
// NOLINTEND(readability-identifier-naming)

}  // namespace shoal::rt
