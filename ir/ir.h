// The typed, structured SSA form that the frontend produces, the passes rewrite and the generator compiles.
//
// Records, tuples and optionals are already flattened to leaves (support/schema.h), and generics are gone.
// A value is visible from its definition to the end of its region, nested regions included. The module owns
// everything, so all pointers stay valid while it lives. ir/ops.def defines the operations.
#pragma once

#include <cstdint>
#include <deque>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "support/diagnostic.h"
#include "support/schema.h"

namespace shoal::ir {

struct Function;
struct Op;
struct TypeInfo;
using Type = const TypeInfo*;  // interned: equal types are one pointer
using Types = std::vector<Type>;

struct Case {
  std::string name;
  Types fields;
  std::map<std::string, Function*, std::less<>> methods;  // of a closure ("call") or a distribution
};

struct TypeInfo {
  enum Kind : uint8_t { Bool, Int, Real, String, Array, Sum };
  Kind kind;
  Types element;            // the leaves of an array's element
  std::string name;         // of a sum
  std::vector<Case> cases;  // of a sum

  bool isReference() const { return kind >= String; }
};

// How a value differs between particles. The order is that of the analysis' lattice.
enum class Shape : uint8_t {
  Uniform,  // the same in all
  Columns,  // an array of numbers, or of such arrays, with uniform lengths and varying numbers
  Varying,
};

struct Value {
  Type type;
  uint32_t id;        // unique in the module
  Op* def = nullptr;  // null for a region's argument
  Shape shape = Shape::Uniform;
  bool owned = false;  // of a parameter that is a reference: the callee consumes it, instead of borrowing it
};
using Values = std::vector<Value*>;

enum Trait : uint32_t {
  kPure = 0,
  kMath = 1U << 0,  // pure, and a call into the C library
  kRaises = 1U << 1,
  kRaisesOnInt = 1U << 2,
  kReads = 1U << 3,      // reads an object, so must stay below the test that shows it is there
  kAllocates = 1U << 4,  // a reference that it gives is a new one
  kGlobal = 1U << 5,
  kWrites = 1U << 6,    // has an effect of its own
  kParticle = 1U << 7,  // depends on which particle runs it
  kDraws = 1U << 8,
  kWeighs = 1U << 9,
  kSuspends = 1U << 10,  // needs the whole population to have reached it
  kEnds = 1U << 11,      // ends its region
  kOuter = 1U << 12,     // may act as the particle that encloses an `infer`
};

enum class Code : uint8_t {
#define SHOAL_OP(code, name, signature, traits) code,
#include "ir/ops.def"
};

struct OpInfo {
  std::string_view name;
  const char* signature;
  uint32_t traits;
};
const OpInfo& info(Code code);
std::optional<Code> codeNamed(std::string_view name);

struct Region {
  Values arguments;
  std::vector<Op*> ops;  // the last, and no other, has kEnds
};

struct Op {
  Code code;
  Location where;
  Values operands;
  Values results;
  std::vector<Region> regions;
  Op* target = nullptr;
  Function* callee = nullptr;
  int64_t integer = 0;
  double real = 0;
  std::string text;
  // Of an `if`, `block` or `loop`: particles that enter it together may take different paths inside it. All
  // its results are then varying. A loop's argument can still be uniform, among the particles that remain.
  bool divergent = false;

  Value* result() const { return results.front(); }
  bool has(uint32_t traits) const { return (info(code).traits & traits) != 0; }
};

struct Function {
  enum class Role : uint8_t {
    Lane,    // runs for one particle or one gang; or once, if the host calls it with uniform arguments
    Host,    // runs once for the population: a varying value is a column, and so a reference
    Kernel,  // like Lane, but launched by a host function over the population
    Stage,  // finishes a kernel's work for the particles handed to it; has its uniform parameters and results
  };
  enum class Hint : uint8_t {
    None,
    Inline,
    Outline,   // never inlined
    Lanewise,  // never inlined or vectorised: for rare paths
  };

  std::string name;  // unique in the module
  Location where;
  Types results;
  std::vector<Shape> resultShapes;  // one for each result
  Region body;                      // its arguments are the parameters
  Role role = Role::Lane;
  Hint hint = Hint::None;
  // Set by the passes. A vector function owns no reference, and runs on a gang of lanes under a mask. It
  // calls other vector functions on the gang, and the rest once for each active lane.
  bool vector = false;
  bool recursive = false;

  const Values& parameters() const { return body.arguments; }
};

// What a pass did at a place in the source, or why it could not: for `shoal explain`.
struct Note {
  Location where;
  std::string text;
};

// Adds a function of the library to a module, with all that it calls. If it gives a distribution, that has
// the method `method`.
using Library = std::function<Function*(std::string_view name, std::string_view method)>;

class Module {
 public:
  Module();
  Module(const Module&) = delete;
  Module& operator=(const Module&) = delete;

  Type boolType() const { return &types_[TypeInfo::Bool]; }
  Type intType() const { return &types_[TypeInfo::Int]; }
  Type realType() const { return &types_[TypeInfo::Real]; }
  Type stringType() const { return &types_[TypeInfo::String]; }
  Type arrayOf(const Types& element);
  // A new sum type, to which the caller adds cases. `name` is made unique, as is that of a function.
  TypeInfo* addSum(std::string_view name);
  const std::vector<TypeInfo*>& sums() const { return sums_; }

  Function* addFunction(std::string_view name, const Types& parameters, const Types& results);
  Value* newValue(Type type, Shape shape = Shape::Uniform);
  Op* newOp(Code code, Location where, Values operands, const Types& results);

  Schema schema;
  std::vector<Function*> functions;
  Function* init = nullptr;   // () > (): fills in defaults and computes constants
  Function* model = nullptr;  // () > the leaves that Schema::result describes
  Types globals;
  Types variables;
  size_t lateVariables = 0;  // how many of the last have no storage until the native "variable_open"
  std::vector<Note> notes;
  // For passes that add library code; empty in a module that was read from text. What it adds shares no
  // function or sum with the rest. It is valid until unreachable functions are next removed.
  std::function<Library()> openLibrary;

 private:
  std::string uniqueName(std::string_view name);

  std::deque<TypeInfo> types_;
  std::map<Types, Type> arrays_;
  std::vector<TypeInfo*> sums_;
  std::map<std::string, uint32_t, std::less<>> names_;
  std::deque<Function> functionStore_;
  std::deque<Op> ops_;
  std::deque<Value> values_;
};

Types typesOf(const Values& values);

// The result types of an operation that has a signature, or nothing if these operands do not fit it.
std::optional<Types> resultsBySignature(const Module& module, Code code, const Types& operands);

// Whether a value is a counted reference in that function.
inline bool isReference(const Function& function, const Value* value) {
  return value->type->isReference() ||
         (function.role == Function::Role::Host && value->shape == Shape::Varying);
}

// Calls `visit` on every operation of a region, each before those nested in it.
template <class Visit>
void walk(const Region& region, Visit&& visit) {
  for (Op* op : region.ops) {
    visit(op);
    for (const Region& nested : op->regions) walk(nested, visit);
  }
}

}  // namespace shoal::ir
