#include "rt/chains/recorder.h"

namespace shoal::rt {

void Recorder::add(const Row& row, double logDensity) {
  constexpr size_t kClaimedTogether = 1 << 16;
  leaves_.resize(row.words().size());
  for (size_t leaf = 0; leaf < leaves_.size(); ++leaf) {
    const Word word = row.words()[leaf];
    auto& [values, starts] = leaves_[leaf];
    if (!values.empty() && (word.integer == values.back().integer ||
                            (row.isReference(leaf) && equalValues(word.object, values.back().object))))
      continue;
    values.push_back(word);
    starts.push_back(uint32_t(logDensities_.size()));
    if (row.isReference(leaf)) holdings_->hold({&word, 1});
    unclaimed_ += 2 * (sizeof(Word) + sizeof(uint32_t));  // vectors grow by doubling
  }
  logDensities_.push_back(logDensity);
  unclaimed_ += 3 * sizeof(double);
  if (unclaimed_ >= kClaimedTogether) holdings_->claim(std::exchange(unclaimed_, 0));
}

Draws Recorder::finish() {
  const size_t count = logDensities_.size();
  Draws draws{.weights = std::vector<double>(count, 1 / double(count)),
              .owner = holdings_,
              .lp = std::move(logDensities_)};
  for (auto& [values, starts] : leaves_) {
    starts.push_back(uint32_t(count));
    draws.leaves.push_back(
        {.values = std::move(values), .starts = std::make_shared<std::vector<uint32_t>>(std::move(starts))});
  }
  return draws;
}

}  // namespace shoal::rt
