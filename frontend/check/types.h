// The language's types, and which of them widen to which.
#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <tuple>
#include <vector>

#include "frontend/limits.h"
#include "frontend/syntax/ast.h"

namespace shoal::frontend {

struct TypeInfo;
using Type = const TypeInfo*;  // interned: equal types are one pointer
using Types = std::vector<Type>;

struct TypeInfo {
  enum Kind : uint8_t {
    Faulty,     // of what has been reported already; it fits everywhere, and swallows any type built on it
    Hole,       // not known yet, like the element of `[]`
    Parameter,  // only in the signature against which a generic call is matched
    Bool,
    Int,
    Real,
    String,
    Array,
    Optional,
    Tuple,
    Record,
    Function,
    Dist,
    Sum,
  };

  Kind kind;
  Types parts;  // the element, the fields, the parameters and then the result, or a sum's arguments
  std::vector<std::string> names;  // of a record's fields, sorted
  const ast::Item* sum = nullptr;
  size_t index = 0;             // of a parameter
  std::vector<size_t> written;  // a record's fields, in the order in which the program first wrote them
  size_t size = 1;              // how many parts it has when written out
  bool isEnum = false;          // a sum none of whose cases has a field
  bool open = false;            // whether it has a hole

  Type element() const { return parts.back(); }  // or a function's result
  Types parameters() const { return {parts.begin(), parts.end() - 1}; }
  bool faulty() const { return kind == Faulty; }
  bool isNumber() const { return kind == Int || kind == Real; }
  bool isScalar() const { return kind == Bool || isNumber(); }
  bool isUnit() const { return kind == Tuple && parts.empty(); }
  bool isMap() const { return kind == Sum && inLibrary(sum->where) && sum->members[0].name.starts_with('_'); }
  size_t fieldNamed(const std::string& name) const;  // the number of fields if there is none
};

// Thrown for a type of more than kMaxTypeParts parts.
struct TypeTooLarge {};

class TypeTable {
  std::map<std::tuple<TypeInfo::Kind, Types, std::vector<std::string>, const ast::Item*, size_t>, TypeInfo>
      all_;

 public:
  Type intern(TypeInfo type);
  Type array(Type element) { return intern({TypeInfo::Array, {element}}); }
  Type optional(Type content) { return intern({TypeInfo::Optional, {content}}); }
  Type dist(Type value) { return intern({TypeInfo::Dist, {value}}); }
  Type tuple(Types fields) { return intern({TypeInfo::Tuple, std::move(fields)}); }
  Type function(Types parameters, Type result);
  Type record(const std::vector<std::string>& names, const Types& fields);  // in any order; no name twice
  Type withParts(Type type, Types parts);

  // The narrowest type that could hold values of both, or null.
  Type join(Type left, Type right);
  // With `int` in each hole: no value of that part exists, so any type serves.
  Type closed(Type type);
  // The type of a distribution's mean, or null.
  Type moment(Type value);

  const Type faulty = intern({TypeInfo::Faulty});
  const Type hole = intern({TypeInfo::Hole});
  const Type boolean = intern({TypeInfo::Bool});
  const Type integer = intern({TypeInfo::Int});
  const Type real = intern({TypeInfo::Real});
  const Type string = intern({TypeInfo::String});
  const Type unit = intern({TypeInfo::Tuple});
};

// Whether they differ at most in their parts.
bool sameShape(Type left, Type right);
// Whether `to` has more layers of optional than `from`.
bool wraps(Type from, Type to);
// Whether every value of `from` is accepted as a `to`.
bool widens(Type from, Type to);

// As the user would write it, and shortened if it is very long.
std::string nameOf(Type type);
std::string nameOf(const Types& types);

}  // namespace shoal::frontend
