// Copying a population's columns out as Draws. A column of the past stays a list of runs.
#include <algorithm>
#include <unordered_map>

#include "rt/population/holdings.h"
#include "rt/population/population.h"

namespace shoal::rt {
namespace {

class LeafMaker {
 public:
  LeafMaker(Columns& columns, uint32_t draws, Holdings& holdings)
      : columns_(columns),
        draws_(draws),
        holdings_(holdings),
        oneRun_(std::make_shared<std::vector<uint32_t>>(std::vector<uint32_t>{0, draws})) {}

  Leaf make(Object* value) {
    holdings_.claim(sizeof(Leaf));
    if (!value) return constant({});
    if (value->kind == ObjectKind::ColumnArray) return elements(asArray(value));
    const StoredColumn& column = *asColumn(value);
    Leaf leaf;
    if (column.form == StoredColumn::Form::Splat) {
      leaf = constant(column.value);
    } else if (column.generation == columns_.generation()) {
      holdings_.claim(draws_ * sizeof(Word));
      leaf.values.assign(column.data, column.data + draws_);
    } else {
      leaf = runs(column);
    }
    if (column.holdsReferences) holdings_.hold(leaf.values);
    return leaf;
  }

 private:
  // The ancestors of one generation that have descendants, and where those start.
  struct Survivors {
    std::vector<uint32_t> ancestors;
    std::shared_ptr<const std::vector<uint32_t>> starts;
  };

  Leaf constant(Word value) const { return {.values = {value}, .starts = oneRun_, .uniform = true}; }

  Leaf elements(const Array* array) {
    Leaf leaf{.length = lengthOf(array)};
    leaf.elements.reserve(*leaf.length * array->words);
    for (int64_t index = 0; index < lengthOf(array); ++index)
      for (const Word& word : std::span(elementOf(array, index), array->words))
        leaf.elements.push_back(make(word.object));
    return leaf;
  }

  const Survivors& survivorsOf(Runs runs) {
    Survivors& survivors = survivors_[runs.starts];
    if (survivors.starts) return survivors;
    std::vector<uint32_t>& ancestors = survivors.ancestors;
    ancestors.resize(runs.ancestors + 1);
    size_t count = 0;
    for (uint32_t i = 0; i < runs.ancestors; ++i) {
      ancestors[count] = i;
      count += runs.starts[i + 1] != runs.starts[i];
    }
    ancestors.resize(count);
    ancestors.shrink_to_fit();
    std::vector<uint32_t> starts(count + 1, draws_);
    for (size_t run = 0; run < count; ++run) starts[run] = runs.starts[ancestors[run]];
    survivors.starts = std::make_shared<std::vector<uint32_t>>(std::move(starts));
    return survivors;
  }

  Leaf runs(const StoredColumn& column) {
    const Survivors& survivors = survivorsOf(columns_.runsOf(column));
    holdings_.claim(survivors.ancestors.size() * sizeof(Word));
    Leaf leaf{.values = std::vector<Word>(survivors.ancestors.size()), .starts = survivors.starts};
    std::ranges::transform(survivors.ancestors, leaf.values.begin(),
                           [from = column.stored()](uint32_t ancestor) { return from[ancestor]; });
    return leaf;
  }

  Columns& columns_;
  uint32_t draws_;
  Holdings& holdings_;
  std::shared_ptr<const std::vector<uint32_t>> oneRun_;
  std::unordered_map<const uint32_t*, Survivors> survivors_;
};

}  // namespace

Draws Population::draws(std::span<Object* const> leaves) {
  const auto holdings = std::make_shared<Holdings>();
  holdings->claim(distinctParticles() * (sizeof(double) + sizeof(uint32_t)));
  Draws draws{.weights = launches_ > 0 ? weights_->normalised() : std::vector{1.0},
              .logEvidence = logEvidence(),
              .resamplings = resamplings_,
              .owner = holdings};
  if (resamplings_ > 0 && plan_->keepsGenealogy)
    draws.splits.assign(splits_.begin() + 1, splits_.begin() + particles());
  LeafMaker maker(columns_, distinctParticles(), *holdings);
  for (Object* leaf : leaves) draws.leaves.push_back(maker.make(leaf));
  return draws;
}

}  // namespace shoal::rt
