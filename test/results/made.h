// Schemas and draws made by hand, for tests whose answers are known exactly.
#pragma once

#include <gtest/gtest.h>

#include <algorithm>
#include <numeric>
#include <string>
#include <vector>

#include "rt/heap/heap.h"
#include "rt/summary/summary.h"

namespace shoal::rt::made {

using Kind = Schema::Kind;
using TypeId = Schema::TypeId;

constexpr TypeId kBool = 0;
constexpr TypeId kInt = 1;
constexpr TypeId kReal = 2;
constexpr TypeId kString = 3;
constexpr double kInfinity = std::numeric_limits<double>::infinity();

inline Word real(double value) { return {.real = value}; }
inline Word integer(int64_t value) { return {.integer = value}; }

inline Leaf reals(const std::vector<double>& values) {
  Leaf leaf;
  for (const double value : values) leaf.values.push_back(real(value));
  return leaf;
}

inline Leaf integers(const std::vector<int64_t>& values) {
  Leaf leaf;
  for (const int64_t value : values) leaf.values.push_back(integer(value));
  return leaf;
}

inline Leaf inRuns(Leaf leaf, std::vector<uint32_t> starts) {
  leaf.starts = std::make_shared<std::vector<uint32_t>>(std::move(starts));
  return leaf;
}

inline Leaf uniform(Word value, uint32_t draws) {
  return inRuns({.values = {value}, .uniform = true}, {0, draws});
}

inline Leaf columns(size_t length, std::vector<Leaf> elements) {
  return {.length = length, .elements = std::move(elements)};
}

inline Draws weighted(std::vector<double> weights, std::vector<Leaf> leaves, double logEvidence = 0) {
  const double total = std::accumulate(weights.begin(), weights.end(), 0.0);
  for (double& weight : weights) weight /= total;
  return {std::move(weights), std::move(leaves), logEvidence};
}

inline Draws equal(size_t count, std::vector<Leaf> leaves, double logEvidence = 0) {
  return weighted(std::vector<double>(count, 1), std::move(leaves), logEvidence);
}

inline Outcome outcomeOf(std::vector<Draws> sweeps, Method method = Method::Smc) {
  const auto particles = int64_t(sweeps.front().weights.size());
  return {method, particles, std::move(sweeps)};
}

inline const Variable& named(const std::vector<Variable>& variables, const std::string& name) {
  const auto found = std::ranges::find(variables, name, &Variable::name);
  if (found == variables.end()) throw std::runtime_error("there is no variable " + name);
  return *found;
}

inline std::vector<std::string> namesOf(const std::vector<Variable>& variables) {
  std::vector<std::string> names;
  std::ranges::transform(variables, std::back_inserter(names), &Variable::name);
  return names;
}

class Made : public testing::Test {
 protected:
  using Fields = std::vector<std::pair<std::string, TypeId>>;

  TypeId add(Schema::Type type) {
    schema.types.push_back(std::move(type));
    return TypeId(schema.types.size() - 1);
  }
  std::vector<Schema::Field> laidOut(const Fields& fields) const {
    std::vector<Schema::Field> all;
    for (const auto& [name, type] : fields) all.push_back({name, type, uint32_t(schema.leaves(all).size())});
    return all;
  }
  TypeId array(TypeId element) { return add({.kind = Kind::Array, .element = element}); }
  TypeId optional(TypeId element) { return add({.kind = Kind::Optional, .element = element}); }
  TypeId record(const Fields& fields) { return add({.kind = Kind::Record, .fields = laidOut(fields)}); }
  TypeId pair(TypeId a, TypeId b) {
    return add({.kind = Kind::Tuple, .fields = laidOut({{"", a}, {"", b}})});
  }
  TypeId colour() { return add({.kind = Kind::Enum, .cases = {{"Red"}, {"Green"}}}); }
  TypeId tree() {  // Leaf(age: real) | Node(age: real, left: Tree, right: Tree)
    const TypeId self = add({.kind = Kind::Sum});
    schema.types[self].cases = {{"Leaf", laidOut({{"age", kReal}})},
                                {"Node", laidOut({{"age", kReal}, {"left", self}, {"right", self}})}};
    return self;
  }

  // These live as long as the test.
  Word keep(Object* object) { return {.object = objects_.emplace_back(object).get()}; }
  Word string(std::string_view text) { return keep(makeString(text)); }
  Word arrayOf(const std::vector<Word>& stored, uint32_t words = 1, uint32_t references = 0) {
    for (size_t i = 0; i < stored.size(); ++i) {
      if (i % words < references) retain(stored[i].object);
    }
    return keep(makeArray(int64_t(stored.size() / words), stored.data(), words, references));
  }
  Word tip(double age) { return keep(makeSum(0, std::vector{real(age)}, 0)); }
  Word node(double age, Word left, Word right) {
    retain(left.object);
    retain(right.object);
    return keep(makeSum(1, std::vector{left, right, real(age)}, 2));
  }

  std::vector<Variable> variablesOf(TypeId type, const Outcome& outcome) {
    schema.result = type;
    return summarize(schema, outcome).variables;
  }
  std::vector<Variable> variablesOf(TypeId type, Draws draws) {
    return variablesOf(type, outcomeOf({std::move(draws)}));
  }
  Variable only(TypeId type, Draws draws) { return variablesOf(type, std::move(draws)).at(0); }

  Schema schema{.files = {{"m.ppl", ""}},
                .types = {{Kind::Bool}, {Kind::Int}, {Kind::Real}, {Kind::String}},
                .result = kReal,
                .returned = {0, 7, 3}};

 private:
  std::vector<Handle> objects_;
};

}  // namespace shoal::rt::made
