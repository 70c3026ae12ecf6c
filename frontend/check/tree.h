// The typed tree that the checker produces and lowering reads. It has no generics, patterns, places or
// implicit conversions, and its variables are resolved. No node has two parents.
#pragma once

#include <optional>
#include <utility>

#include "frontend/check/types.h"
#include "ir/ir.h"

namespace shoal::frontend {

struct Function;
struct Node;
using Nodes = std::vector<Node*>;

struct Variable {
  enum class Role : uint8_t { Let, Var, Parameter, Loop, Matched };

  Type type;
  Role role = Role::Let;
  size_t frame = 0;  // how many closures and `infer`s enclose its declaration
  bool used = false;
};
using Variables = std::vector<Variable*>;

// A function, distribution or case, with its type arguments.
struct Instance {
  const ast::Item* item;
  Types typeArguments;
  Types parameters;
  Type result;
  bool requested = false;        // whether checked code uses it
  Function* function = nullptr;  // its code once it is requested, or a distribution's check
  std::map<std::string, Function*, std::less<>> methods;
};

// An input or a constant.
struct Global {
  const ast::Item* item;
  Type type = nullptr;
  Function* initializer = nullptr;
  const Node* literal = nullptr;  // a constant's value, if that is a plain number or bool
};

struct Node {
  enum class Kind : uint8_t {
    Constant,  // `integer`, `real` or `text`, by its type
    Zero,      // zero in every leaf: `none`
    Read,      // `variable`
    Global,    // `global`
    Tuple,     // or a record: fields..., in the order of evaluation; `slots` holds their places in the type
    Some,      // content
    Field,     // the field `integer` of a tuple or record; of an optional, 0 is the flag and 1 the content
    Cast,      // between an enum and an int
    Array,     // elements...
    Collect,   // code that builds an array in `variable`; `linked` are its `reserve` and its `push`
    Op,        // `code` on the leaves of the children, then the captures of `function` if there is one
    Call,      // arguments... of `instance`, or else of `function`
    Self,      // parameters...: the distribution `instance`, not checked again
    Closure,   // `function`; `linked` is its one Return, if its result type is inferred
    Sequence,  // its value is that of the last child, unless its type is ()
    If,        // condition, then, else
    Let,       // value: declares `variable`
    Assign,    // value: changes `variable`
    For,       // low, high, body: counts in `variable`; `integer` is 1 if high is included
    While,     // condition, body
    Break,
    Continue,
    Return,  // value
  };

  Kind kind;
  Type type;
  Location where;
  Nodes children;
  bool stops = false;  // control never passes beyond it
  ir::Code code = ir::Code::Const;
  int64_t integer = 0;  // for the operations on particle variables, an index into Program::states
  double real = 0;
  std::string text;
  Variable* variable = nullptr;
  frontend::Global* global = nullptr;
  Instance* instance = nullptr;
  Function* function = nullptr;
  std::vector<size_t> slots;
  Nodes linked;
};

// The call in the user's code that led to an instance.
struct Origin {
  Location where;
  const Instance* called = nullptr;
  size_t depth = 0;  // of generic instances, one inside another
};

struct Function {
  struct Use {
    enum class Kind : uint8_t {
      Calls,
      Closes,
      Infers,
      Reads
    };  // Reads: a global, or a distribution's method
    Kind kind;
    Function* function;
    Location where;
  };

  std::string name;
  Location where;
  Variables parameters;
  Type result = nullptr;
  Variables captures;
  Node* body = nullptr;
  ir::Function::Hint hint = ir::Function::Hint::None;
  Type closureType = nullptr;
  Origin origin;
  std::optional<Diagnostic> failure;  // why library code does not type-check for this instance
  std::vector<Use> uses;
  std::vector<const Node*> operations;  // those with effects, and the calls of closures
};

}  // namespace shoal::frontend
