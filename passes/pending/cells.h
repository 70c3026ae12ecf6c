// The tables behind the cells. The rewriter marks where cells are made and read. Once all the marks are
// known, `install` turns them into code, and threads the tables through the functions that have any.
//
// A cell says where its value is in the table of its type, or else which job makes it and from which row of
// that job's tables. Each input of a job has a table of its own, so that uniform ones stay uniform.
#pragma once

#include <map>
#include <unordered_set>

#include "ir/builder.h"
#include "ir/structure.h"

namespace shoal::passes::pending {

// Operations that run together, when one of their outputs is first read.
struct Job {
  ir::Ops ops;
  ir::Values needs;     // the inputs that are in cells
  ir::Values captures;  // the others
  ir::Values outputs;
  bool follows = false;  // another job, whose checks it may rely on
  bool checks = false;   // so it runs in the end even if nothing reads it
};

class Cells {
 public:
  explicit Cells(ir::Module& module) : module_(module) {}

  ir::Value* box(ir::Builder& out, ir::Value* value);
  ir::Value* read(ir::Builder& out, ir::Value* cell, ir::Type type);
  void fill(ir::Builder& out, ir::Value* cell);
  // The operands are the cells that it needs, then that of the job it follows, then its captures. Gives a
  // cell for each output, and at least one.
  ir::Values defer(ir::Builder& out, Job job, const ir::Values& operands);

  // `carriers` are the loops that hand cells from one turn to the next.
  void install(ir::Function& root, const std::vector<ir::Function*>& callees,
               const std::unordered_set<const ir::Op*>& carriers);

 private:
  struct Mark {
    enum Kind : uint8_t { Box, Read, Defer } kind;
    size_t job = 0;
  };

  ir::Op* mark(ir::Builder& out, Mark mark, const ir::Values& operands, const ir::Types& results);
  size_t addTable(const ir::Types& element);
  size_t tableOf(ir::Type type);
  bool touches(const ir::Op* op) const { return marks_.contains(op) || threaded_.contains(op->callee); }
  ir::Region& scopeIn(ir::Region& region, const std::unordered_set<const ir::Op*>& carriers) const;
  void thread(ir::Region& region, const ir::Values& tables, bool isScope);

  ir::Values expand(ir::Builder& out, const ir::Op& op, ir::Values& tables);
  ir::Value* addCell(ir::Builder& out, ir::Values& tables, const ir::Values& entry) const;
  ir::Value* addValue(ir::Builder& out, ir::Values& tables, ir::Value* value);
  ir::Value* valueIn(ir::Builder& out, const ir::Values& tables, ir::Value* cell, ir::Type type);
  ir::Values ensure(ir::Builder& out, const ir::Values& tables, ir::Value* cell) const;
  void emitFiller();
  void emitJob(ir::Builder& out, size_t index, ir::Value* row, ir::Op* turn, ir::Values state);

  ir::Module& module_;
  std::unordered_map<const ir::Op*, Mark> marks_;
  std::vector<Job> jobs_;
  std::vector<size_t>
      firstTables_;  // of each job: its first cell and its needs; those of its captures follow
  ir::Types tables_{module_.arrayOf(ir::Types(3, module_.intType()))};
  std::map<ir::Type, size_t> values_;
  std::unordered_set<const ir::Function*> threaded_;
  ir::Function* filler_ = nullptr;
};

}  // namespace shoal::passes::pending
