// Finds the operations that wait, and follows their cells through arrays, sums, loops and calls.
#pragma once

#include <map>
#include <set>

#include "passes/pending/survey.h"

namespace shoal::passes::pending {

// How a value is held.
struct Hold {
  enum Kind : uint8_t {
    Plain,
    Parts,  // an array with cells somewhere in its elements, or a sum with the fields of Plan::fieldsOf
    Cell,   // the number of the cell that has it
  };
  Kind kind = Plain;
  std::vector<Hold> elements;  // of an array's Parts: one for each leaf

  bool operator==(const Hold&) const = default;
  Hold element(size_t leaf) const { return leaf < elements.size() ? elements[leaf] : Hold{}; }
  Hold opened() const { return kind == Cell ? Hold{} : *this; }
  // Returns whether that changed it.
  bool include(const Hold& other);
};

// Loops and recursions that observe nothing, named by the `loop` or by the call that enters them.
struct Cycles {
  std::set<const ir::Op*> sources;  // their draws wait
  std::set<const ir::Op*> relays;   // what they compute from cells waits
};

class Plan {
 public:
  Plan(const Survey& survey, const Cycles& cycles);

  bool waits(ir::Op* op) const { return waiting_.contains(op); }
  const std::unordered_set<ir::Op*>& waiting() const { return waiting_; }
  // Whether a function, or one that it calls, has anything to do with cells.
  bool changes(const ir::Function* function) const { return changed_.contains(function); }

  Hold of(const ir::Value* value) const;
  Hold ofResult(const ir::Function* function, size_t result) const;
  Hold ofField(ir::Type sum, int64_t index, size_t field) const;
  // How an operation that does not wait takes an operand, and gives a result.
  Hold taken(const ir::Op& op, size_t operand) const;
  Hold given(const ir::Op& op, size_t result) const;

  const Survey& survey;

 private:
  enum class Mode : uint8_t { Eager, Relay, Source };

  void visit(const ir::Function* function, Mode mode);
  void visit(const ir::Region& region, const ir::Op* owner, const ir::Function* function, Mode mode);
  bool shouldWait(ir::Op* op, Mode mode) const;
  void hand(const ir::Op& op, const ir::Op* owner, const ir::Function* function);
  Hold built(const ir::Op& op) const;

  const Cycles& cycles_;
  bool grew_ = false;
  std::unordered_map<const ir::Value*, Hold> holds_;
  std::map<std::pair<const ir::Function*, size_t>, Hold> results_;
  std::map<std::tuple<ir::Type, int64_t, size_t>, Hold> fields_;
  std::unordered_map<const ir::Op*, std::vector<Hold*>> receivers_;
  std::unordered_map<const ir::Function*, Mode> modes_;
  std::unordered_set<const ir::Function*> visited_, changed_;
  std::unordered_set<ir::Op*> waiting_;
};

}  // namespace shoal::passes::pending
