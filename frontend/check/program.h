// A whole checked program: its names, types and instances. program.cpp checks its items, declarations.cpp
// resolves names and types, and methods.cpp makes the methods of distributions.
#pragma once

#include <deque>
#include <set>
#include <unordered_map>

#include "frontend/check/tree.h"
#include "frontend/faults.h"
#include "frontend/syntax/library.h"
#include "frontend/syntax/sources.h"

namespace shoal::frontend {

using Items = std::vector<const ast::Item*>;

// What the type parameters of an item stand for.
struct TypeScope {
  const ast::Item* item = nullptr;
  Types arguments;
};

struct Case {
  std::string name;
  std::vector<std::string> fieldNames;
  Type fields;  // a tuple
};

// What a distribution's method takes and gives.
struct MethodType {
  Types parameters;
  Type result;
};

class Program {
 public:
  // Throws shoal::Error.
  explicit Program(const Syntax& syntax);

  // ---- What lowering reads ----

  struct Track {
    std::string name;
    Location where;
    Type type;
  };
  struct Passert {
    Location where;
    int64_t state;  // (reached, failed, probability, confidence)
  };

  TypeTable types;
  Function* model = nullptr;
  const Node* lastReturn = nullptr;  // of the model
  std::vector<Global*> inputs;
  std::vector<Global*> initialized;  // those that have an initializer, each after all that it needs
  std::vector<Track> tracks;
  std::vector<Track> parameters;  // the `let name ~ d;` of the model block
  std::vector<Passert> passerts;
  Types states;  // of the particle variables
  bool infers = false;
  bool infersExactly = false;
  bool scoresDraws = false;      // asked of the module being lowered
  bool drawsObserved = false;    // likewise
  bool enumeratesModel = false;  // likewise

  const std::vector<Case>& cases(Type sum);

  // Checks it on first use. If the distribution has no such method, the function raises.
  Function* method(Instance& distribution, const std::string& name);
  // One that is neither generic nor overloaded, checked on first use.
  Function* libraryFunction(const std::string& name);
  // Reports that a type passed the limit, at the place last checked.
  [[noreturn]] void refuseLargeType();

  // ---- What the checker of bodies uses ----

  void report(Location where, std::string message, std::string hint = {});
  // Guards a recursion whose depth the parser does not bound.
  void enter(Location where);
  size_t depth = 0;

  Items lookup(const std::string& name, Location from);
  Items callables(const std::string& name, Location from);  // passes over inputs and constants
  const ast::Item* usersItem(const std::string& name) const;
  std::vector<std::string_view> visibleNames() const;
  Type resolve(const ast::Node& type, const TypeScope& scope);
  Type libraryType(const std::string& name, const Types& arguments);
  Instance& instance(const ast::Item* item, const Types& typeArguments);
  Instance& pattern(const ast::Item* item);               // with each type parameter standing for itself
  const ast::Item* ownerOf(const ast::Item* item) const;  // a case's sum, or else the item itself
  // The first part of the type, the fields of its sums included, that is a function, a Dist or (if asked) a
  // Map.
  Type opaquePart(Type type, bool mapsToo);
  std::optional<MethodType> methodType(std::string_view name, Type value);

  Global& global(const ast::Item* item, Location use);
  bool isBeingChecked(const ast::Item* item) const { return inProgress_.contains(item); }
  int64_t addState(Type type);
  size_t trackNamed(const std::string& name, Location where, Type type);
  int64_t passertAt(Location where, Type type);
  void requireReportable(Type type, Location where, std::string_view what, bool mapsToo = false);

  Node* addNode(Node node) { return &nodes_.emplace_back(std::move(node)); }
  Variable* addVariable(Variable variable) { return &variables_.emplace_back(variable); }
  Function* addFunction(std::string name, Location where, const Types& parameters, Type result);

  // The functions that the checker writes itself, by their job and types.
  std::map<std::pair<std::string, Types>, Function*> derived;
  std::optional<int64_t> memoryCounter;  // the state that numbers a particle's memories
  int64_t constantMemories = 0;

 private:
  void declare(const ast::Item& item);
  void checkItem(const ast::Item& item);
  void checkModel(const Syntax& syntax);
  void checkDistinct(const ast::Item& item);
  const ast::Item* findType(const std::string& name, Location from);
  Type resolveNamed(const ast::Node& type, const TypeScope& scope);
  Type applyType(const ast::Item* item, const Types& arguments, Location where);
  Types parameterTypes(const ast::Item& item, const TypeScope& scope);

  template <class Check>
  void within(Function* function, Check&& check) {
    Function* outer = std::exchange(current_, function);
    check();
    link(*function, function->origin);
    current_ = outer;
  }
  void link(Function& function, const Origin& origin);
  void link(Function& function, const Node& node, const Origin& origin);
  void request(Instance& instance, Origin origin);
  void requestMethods(Instance& distribution, const Origin& origin);
  Function* declaredMethod(Instance& distribution, const ast::Item& declared, const Origin& origin);
  Function* substituteMethod(Instance& distribution, const std::string& name, const std::string& complaint);
  void checkPending();
  const Diagnostic* failureOf(const Function* function) const;

  Faults faults_;
  Library library_;
  std::unordered_map<std::string, const ast::Item*> values_;
  std::unordered_map<std::string, const ast::Item*> typeNames_;
  std::unordered_map<const ast::Item*, const ast::Item*> owners_;
  std::unordered_map<const ast::Item*, Global> globals_;
  std::vector<Global*> allGlobals_;
  std::set<const ast::Item*> inProgress_;
  std::map<std::pair<const ast::Item*, Types>, Instance> instances_;
  std::map<std::pair<const ast::Item*, Types>, Type> aliases_;
  std::unordered_map<Type, std::vector<Case>> cases_;
  std::map<std::pair<Type, bool>, Type> opaqueParts_;
  std::unordered_map<std::string, size_t> trackIndex_;
  std::unordered_map<int64_t, int64_t> passertStates_;
  std::vector<Instance*> userDistributions_;
  std::deque<std::pair<Instance*, Origin>> pending_;
  std::set<const Function*> linked_;
  size_t genericInstances_ = 0;
  Function* current_ = nullptr;
  Location place_;          // the last in the user's code that was checked
  bool tentative_ = false;  // a fault in library code only marks its function

  std::deque<Node> nodes_;
  std::deque<Variable> variables_;
  std::deque<Function> functions_;
};

}  // namespace shoal::frontend
