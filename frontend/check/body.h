// Checks the body of one function, and turns it into the typed tree.
#pragma once

#include "frontend/check/operations.h"

namespace shoal::frontend {

// A checked pattern.
struct Pattern {
  enum class Kind : uint8_t { Any, Literal, Case };

  Type type;
  Kind kind = Kind::Any;
  Variable* variable = nullptr;  // what an Any binds
  Node* literal = nullptr;
  // A bool's cases are false and true, and an optional's none and the rest. A tuple or a record has one.
  size_t index = 0;
  std::vector<Pattern> parts;
};

// A value that none of the patterns matches, written as a pattern.
std::optional<std::string> findUnmatched(Program& program, const std::vector<Pattern>& patterns,
                                         Location where);

// The built-in functions that the library does not declare.
std::span<const std::string_view> builtInNames();

class Body : public Operations {
 public:
  Body(Program& program, TypeScope scope) : Operations(program), typeScope_(std::move(scope)) {}

  // functions.cpp
  void checkFunction(Function& function, const ast::Item& item);
  void checkModel(Function& function, const ast::Node& block);
  void checkInitializer(Global& global);
  void checkMethod(Function& function, Instance& distribution, const ast::Item& item);
  void writeSubstitute(Function& function, Instance& distribution, const std::string& method,
                       const std::string& complaint);

 private:
  using Syntax = const ast::Node&;
  using Role = Variable::Role;

  // A function that is being checked: the outermost, or a closure or `infer` inside it.
  struct Frame {
    Function* function;
    Nodes returns;  // to be given one type, if the function declares none
    std::set<const Variable*> captured;
    std::vector<bool> loops;  // for each that is open, whether it has a `break`
  };

  // Ends the variables that are declared while it lives.
  class Scope {
   public:
    explicit Scope(Body& body) : body_(body), outer_(body.declared_.size()) {}
    Scope(const Scope&) = delete;
    Scope& operator=(const Scope&) = delete;
    ~Scope() {
      for (; body_.declared_.size() > outer_; body_.declared_.pop_back()) body_.declared_.back()->pop_back();
    }

   private:
    Body& body_;
    size_t outer_;
  };

  struct Step {
    enum class Kind : uint8_t { Index, Field, SumField };
    Kind kind;
    Location where;
    Variable* index = nullptr;
    size_t field = 0;
    std::string name;
  };
  struct Place {
    Variable* root = nullptr;  // null after a fault
    std::string name;
    std::vector<Step> steps;
    Type type;
  };
  using Change = std::function<Node*(Node* old)>;

  // functions.cpp
  void declareParameters(const ast::Nodes& declared, std::span<Variable* const> variables);
  Node* functionBody(Function& function, Syntax block, std::string_view subject, Type hint = nullptr);
  void inferResult(Function& function, const Nodes& exits, Type hint);
  Node* externBody(Function& function, const ast::Item& item);
  bool requireKeys(const Types& parameters, Location where);
  Node* self(Function& method, Instance& distribution);
  Node* closureLiteral(Syntax syntax, Type hint);
  Node* inferLiteral(Syntax syntax, Type hint);
  Node* functionValue(Syntax name, Type hint);

  // expressions.cpp
  Node* expression(Syntax syntax, Type hint = nullptr);  // it may be open
  Node* value(Syntax syntax) { return settle(expression(syntax)); }
  Node* expect(Syntax syntax, Type type, std::string_view subject);
  Node* expressionOfKind(Syntax syntax, Type hint);
  Type resolve(Syntax type);
  Node* number(Syntax literal, bool negative);
  Variable* declare(const std::string& name, Variable* variable);
  Variable* findLocal(const std::string& name);
  Node* named(Syntax name, Type hint);
  Node* unknownName(Syntax name);
  Node* conditional(Syntax syntax, Type hint);
  Node* arrayLiteral(Syntax syntax, Type hint);
  Node* tupleLiteral(Syntax syntax, Type hint);
  Node* comprehension(Syntax syntax, Type hint);
  Node* indexed(Syntax syntax);
  bool requireArray(Type type, Location where, std::string_view action);
  std::optional<Step> findMember(Type type, Syntax member, Type& result);
  Node* member(Node* value, const Step& step);

  // operators.cpp
  Node* unary(Syntax syntax);
  Node* binary(Syntax syntax);
  Node* calculate(std::string_view symbol, Node* left, Node* right);
  Node* compare(std::string_view symbol, Node* left, Node* right);
  Node* equality(Node* left, Node* right);
  Node* orElse(Syntax syntax);
  Node* inapplicable(std::string_view symbol, const Nodes& operands);

  // calls.cpp
  bool namesFunction(Syntax syntax, bool called);
  Node* callExpression(Syntax syntax);
  Node* callValue(Syntax syntax);
  Nodes arguments(Syntax call);
  Node* callNamed(Syntax name, const Nodes& given, const std::vector<Location>& places);
  bool isBuiltIn(Syntax name);

  // builtins.cpp
  Node* builtIn(const std::string& name, const Nodes& given);  // null if it is the library's
  Node* query(const std::string& name, const std::string& method, const Nodes& given);
  Node* intrinsic(const std::string& name, const Nodes& given);
  Node* print(const Nodes& given);
  bool takes(const std::string& name, size_t count, size_t given);
  bool requireDist(Type type, Location where, std::string_view subject);

  // places.cpp
  Place place(Syntax syntax, Nodes& code, bool draws = false);
  Variable* assignable(Syntax name, bool draws);
  Node* update(const Place& target, const Change& change, bool readsOld = true);
  Node* updated(Node* old, std::span<const Step> steps, const Change& change, bool readsOld);
  Node* replaceField(Variable* fields, size_t index, Node* value);
  Node* assignment(Syntax syntax);
  void assignTo(Syntax target, Syntax source, Node* value, Nodes& code);
  Node* fitPlace(const Place& target, Node* value, Location where);
  Node* changeArray(Syntax call);

  // statements.cpp
  Node* block(Syntax syntax);
  Node* statement(Syntax syntax);
  Node* declaration(Syntax syntax);
  Node* branch(Syntax syntax);
  bool typeTest(Syntax test);
  Node* whileLoop(Syntax syntax);
  Node* jump(Syntax syntax);
  Node* returnStatement(Syntax syntax);
  struct Iteration {
    Nodes before;
    Node* room;
    std::function<Node*(Node*)> loop;
  };
  Iteration iterate(Syntax target, Syntax source);

  // probabilistic.cpp
  Node* draw(Syntax syntax, const std::string& name, bool isParameter);
  Node* observation(Syntax syntax);
  Node* observeEach(Node* observed, Variable* distribution);
  Node* track(Syntax syntax);
  Node* assertion(Syntax syntax);
  Node* passert(Syntax syntax);

  // patterns.cpp
  Pattern pattern(Syntax syntax, Type type, Role role);
  Pattern patternOf(Syntax syntax, Type type, Role role, ast::Nodes& names);
  Pattern casePattern(Syntax syntax, Type type, Role role, ast::Nodes& names);
  Pattern fieldsPattern(Syntax syntax, Type type, Role role, ast::Nodes& names);
  Node* matches(const Pattern& checked, Variable* subject);
  Node* partsOf(const Pattern& checked, Variable* subject);
  void bind(const Pattern& checked, Node* subject, Nodes& code);
  void unpack(Syntax syntax, Node* subject, Role role, Nodes& code);
  Node* matchStatement(Syntax syntax);

  TypeScope typeScope_;
  std::vector<Frame> frames_;
  std::unordered_map<std::string, Variables> locals_;  // the innermost last
  std::vector<Variables*> declared_;
  const ast::Node* modelBlock_ = nullptr;
  const ast::Node* currentBlock_ = nullptr;
  bool inConstant_ = false;
};

}  // namespace shoal::frontend
