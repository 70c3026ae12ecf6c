// The answers of nested queries: collecting one from weighted values, and remembering it for equal captures.
#pragma once

#include <span>
#include <unordered_map>
#include <vector>

#include "rt/heap/heap.h"

namespace shoal::rt {

struct Answer {
  Handle values;
  Handle logWeights;  // their total is the evidence
  double logEvidence = 0;
  bool cheap = false;  // to find again, apart from the queries that it asks
};

// Adds up the weights of equal values, so that whoever enumerates the answer has fewer runs. Values that are
// one number come out sorted by their bits, as ints.
class AnswerCollector {
 public:
  explicit AnswerCollector(const Query& query);

  // Borrows the value, which is an array of one element.
  void add(const Array* value, double logWeight);
  Answer finish();

 private:
  bool isAt(uint32_t index, const Word* element) const;
  uint32_t& slotFor(const Word* element);
  uint32_t indexOf(const Word* element);  // the number of values, if it is a new one
  void sort();

  Handle values_;
  Handle logWeights_;
  std::vector<uint32_t> table_;  // by open addressing: an index into the values, plus one; empty for a few
};

// A query with its inputs, which it borrows.
struct Question {
  const Query* query;
  int64_t particles;  // 0 for exact inference
  const Word* captures;
  int64_t repeat = 0;  // of the outermost sweep, if the answer is random

  // The same in every run. Reads the whole of the captures.
  uint64_t hash() const;
};

// For one thread. When it is full it forgets everything, which never changes a result. An answer that was
// cheap is kept only when it is asked for again, since with continuous captures it never is.
class AnswerCache {
 public:
  // `solve` is given the question's hash, and may itself use the cache.
  template <class Solve>
  Answer answer(const Question& question, Solve solve) {
    if (latest_ && latest_->isVery(question)) return latest_->answer;
    const uint64_t hash = question.hash();
    if (const Entry* known = find(question, hash)) return known->answer;
    const uint64_t before = ++solved_;
    Answer answer = solve(hash);
    if (solved_ == before && answer.cheap && isFirstSight(hash)) return answer;
    return remember(question, hash, std::move(answer)).answer;
  }

 private:
  struct Entry {
    const Query* query;
    int64_t particles;
    int64_t repeat;
    std::vector<Word> captures;
    std::vector<Handle> held;
    Answer answer;

    bool isVery(const Question& question) const;  // down to the addresses of its captures
    bool matches(const Question& question) const;
  };

  bool isFirstSight(uint64_t hash);
  const Entry* find(const Question& question, uint64_t hash);
  const Entry& remember(const Question& question, uint64_t hash, Answer answer);

  std::unordered_map<uint64_t, Entry> entries_;
  const Entry* latest_ = nullptr;
  size_t words_ = 0;
  uint64_t solved_ = 0;
  std::vector<uint32_t> sighted_;  // the high bits of a hash, at the place of its low ones
};

}  // namespace shoal::rt
