#include "rt/methods/answers.h"

#include <algorithm>
#include <bit>
#include <cmath>

#include "rt/population/particle.h"
#include "rt/population/weights.h"

namespace shoal::rt {
namespace {

constexpr size_t kCacheWords = size_t{2} << 20;
constexpr size_t kWordsOfEntry = 32;
constexpr size_t kSightings = 1 << 14;
constexpr uint32_t kFewValues = 8;

uint64_t hashWord(uint64_t hash, Word word, bool isReference) {
  return subkey(hash, isReference ? hashValue(word.object) : word.integer);
}

bool equalWords(Word left, Word right, bool isReference) {
  return left.integer == right.integer || (isReference && equalValues(left.object, right.object));
}

// Copies of one query share a site, and so a hash; the address tells them apart.
uint64_t keyOf(const Question& question, uint64_t hash) {
  return hash ^ reinterpret_cast<uintptr_t>(question.query);
}

double logAdd(double a, double b) { return std::max(a, b) + std::log1p(std::exp(-std::abs(a - b))); }

}  // namespace

AnswerCollector::AnswerCollector(const Query& query)
    : values_(shoal_array_new(4, query.words, query.references, ObjectKind::Array)),
      logWeights_(shoal_array_new(4, 1, 0, ObjectKind::Array)) {}

bool AnswerCollector::isAt(uint32_t index, const Word* element) const {
  const Array* values = values_.array();
  const Word* known = inlineWords(values) + size_t{index} * values->words;
  for (uint32_t i = 0; i < values->words; ++i)
    if (!equalWords(known[i], element[i], i < values->references)) return false;
  return true;
}

uint32_t& AnswerCollector::slotFor(const Word* element) {
  const Array* values = values_.array();
  uint64_t hash = 0;
  for (uint32_t i = 0; i < values->words; ++i) hash = hashWord(hash, element[i], i < values->references);
  for (;; ++hash)
    if (uint32_t& slot = table_[hash & (table_.size() - 1)]; slot == 0 || isAt(slot - 1, element))
      return slot;
}

uint32_t AnswerCollector::indexOf(const Word* element) {
  const uint32_t count = values_.array()->used;
  if (count < kFewValues) {
    uint32_t index = 0;
    while (index < count && !isAt(index, element)) ++index;
    return index;
  }
  if (table_.size() <= 2 * size_t{count}) {
    table_.assign(std::bit_ceil(4 * size_t{count}), 0);
    for (uint32_t index = 0; index < count; ++index) slotFor(elementOf(values_.array(), index)) = index + 1;
  }
  uint32_t& slot = slotFor(element);
  if (slot == 0) slot = count + 1;
  return slot - 1;
}

void AnswerCollector::add(const Array* value, double logWeight) {
  const Word* element = elementOf(value, 0);
  if (const uint32_t index = indexOf(element); index < values_.array()->used) {
    double& total = inlineWords(logWeights_.array())[index].real;
    total = logAdd(total, logWeight);
    return;
  }
  for (uint32_t i = 0; i < value->references; ++i) retain(element[i].object);
  values_ = Handle(append(static_cast<Array*>(values_.take()), {element, value->words}));
  const Word weight{.real = logWeight};
  logWeights_ = Handle(append(static_cast<Array*>(logWeights_.take()), {&weight, 1}));
}

void AnswerCollector::sort() {
  const std::span values(inlineWords(values_.array()), values_.array()->used);
  if (std::ranges::is_sorted(values, {}, &Word::integer)) return;
  Word* logWeights = inlineWords(logWeights_.array());
  std::vector<std::pair<int64_t, double>> pairs(values.size());
  for (size_t i = 0; i < pairs.size(); ++i) pairs[i] = {values[i].integer, logWeights[i].real};
  std::ranges::sort(pairs);
  for (size_t i = 0; i < pairs.size(); ++i) std::tie(values[i].integer, logWeights[i].real) = pairs[i];
}

Answer AnswerCollector::finish() {
  if (values_.array()->words == 1 && values_.array()->references == 0) sort();
  const double logEvidence = logSumExp({&inlineWords(logWeights_.array())->real, logWeights_.array()->used});
  return {std::move(values_), std::move(logWeights_), logEvidence};
}

uint64_t Question::hash() const {
  uint64_t hash = subkey(subkey(query->site, particles), repeat);
  for (uint32_t i = 0; i < query->captures; ++i)
    hash = hashWord(hash, captures[i], query->kinds[i] == Argument::Reference);
  return hash;
}

bool AnswerCache::Entry::isVery(const Question& question) const {
  return query == question.query && particles == question.particles && repeat == question.repeat &&
         std::ranges::equal(captures, std::span(question.captures, captures.size()), {}, &Word::integer,
                            &Word::integer);
}

bool AnswerCache::Entry::matches(const Question& question) const {
  if (query != question.query || particles != question.particles || repeat != question.repeat) return false;
  for (size_t i = 0; i < captures.size(); ++i)
    if (!equalWords(captures[i], question.captures[i], query->kinds[i] == Argument::Reference)) return false;
  return true;
}

bool AnswerCache::isFirstSight(uint64_t hash) {
  sighted_.resize(kSightings);
  return std::exchange(sighted_[hash % kSightings], hash >> 32) != hash >> 32;
}

const AnswerCache::Entry* AnswerCache::find(const Question& question, uint64_t hash) {
  const auto found = entries_.find(keyOf(question, hash));
  if (found == entries_.end() || !found->second.matches(question)) return nullptr;
  return latest_ = &found->second;
}

const AnswerCache::Entry& AnswerCache::remember(const Question& question, uint64_t hash, Answer answer) {
  const Query& query = *question.query;
  Entry entry{
      &query, question.particles, question.repeat, {question.captures, question.captures + query.captures}};
  size_t words = kWordsOfEntry + wordsIn(answer.values.get()) + wordsIn(answer.logWeights.get());
  for (uint32_t i = 0; i < query.captures; ++i) {
    if (query.kinds[i] != Argument::Reference) continue;
    entry.held.push_back(Handle::share(question.captures[i].object));
    words += wordsIn(question.captures[i].object);
  }
  entry.answer = std::move(answer);
  if (words_ > kCacheWords) {
    entries_.clear();
    words_ = 0;
  }
  words_ += words;
  return *(latest_ = &entries_.insert_or_assign(keyOf(question, hash), std::move(entry)).first->second);
}

}  // namespace shoal::rt
