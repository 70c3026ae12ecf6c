// Lowers what the model and its constants reach into one IR module, and owns what its functions share: types,
// globals, particle variables, and the sums that stand for closures and distributions.
#pragma once

#include <deque>
#include <unordered_map>

#include "frontend/check/program.h"
#include "ir/builder.h"

namespace shoal::frontend {

// Library code has no place, so that its faults are blamed on the user's call.
Location placeInIr(Location where);

class ModuleLowering {
 public:
  ModuleLowering(Program& program, ir::Module& module, bool enumerates);

  void run();
  // For a module that is otherwise complete: see ir::Library.
  ir::Function* link(std::string_view name, std::string_view method);

  const ir::Types& leaves(Type type);
  ir::Types leaves(const Types& types);
  // Its parameters are the captures and then its own. Its body is lowered later.
  ir::Function* function(const Function* source);
  int64_t firstGlobal(const Global* global);
  int64_t firstVariable(int64_t state);

  // The case of a function type or a Dist, which gains every method that is asked of that type.
  int64_t closureCase(Type type, const Function* closure);
  int64_t distributionCase(Instance* distribution);
  void demand(Type type, const std::string& method);

  Program& program;
  const bool enumerates;
  ir::Module& module() { return *module_; }

 private:
  struct OpenSum {
    ir::TypeInfo* sum;
    std::vector<std::pair<const Function*, Instance*>> members;  // one of the two, for each case
    std::set<std::string> methods;
  };

  ir::Types flatten(Type type);
  OpenSum& openSum(Type type);
  int64_t addCase(Type type, ir::Case added, const Function* closure, Instance* distribution);
  void implement(OpenSum& open, size_t index, const std::string& method);
  void lowerInit();
  void lowerPending();

  ir::Module* module_;
  std::unordered_map<Type, ir::Types> leaves_;
  std::unordered_map<Type, OpenSum> openSums_;
  std::unordered_map<const void*, int64_t> cases_;
  std::unordered_map<const Function*, ir::Function*> functions_;
  std::unordered_map<const Global*, int64_t> globals_;
  std::unordered_map<int64_t, int64_t> variables_;
  std::deque<std::pair<Type, ir::TypeInfo*>> pendingSums_;
  std::deque<const Function*> pending_;
};

}  // namespace shoal::frontend
