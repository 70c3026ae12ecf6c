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
};

// Adds up the weights of equal values, so that whoever enumerates the answer has fewer runs.
class AnswerCollector {
 public:
  explicit AnswerCollector(const Query& query);

  // Borrows the value, which is an array of one element.
  void add(const Array* value, double logWeight);
  Answer finish();

 private:
  uint32_t& slotFor(const Word* element);

  Handle values_;
  std::vector<double> logWeights_;
  std::vector<uint32_t> table_;  // by open addressing: an index into the values, plus one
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

// For one thread. When it is full it forgets everything, which never changes a result.
class AnswerCache {
 public:
  // `solve` is given the question's hash, and may itself use the cache.
  template <class Solve>
  Answer answer(const Question& question, Solve solve) {
    if (latest_ && latest_->isVery(question)) return latest_->answer;
    const uint64_t hash = question.hash();
    if (const Entry* known = find(question, hash)) return known->answer;
    return remember(question, hash, solve(hash)).answer;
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

  const Entry* find(const Question& question, uint64_t hash);
  const Entry& remember(const Question& question, uint64_t hash, Answer answer);

  std::unordered_map<uint64_t, Entry> entries_;
  const Entry* latest_ = nullptr;
  size_t words_ = 0;
};

}  // namespace shoal::rt
