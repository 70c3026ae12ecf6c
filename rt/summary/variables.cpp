#include "rt/summary/variables.h"

#include <algorithm>
#include <cmath>

#include "rt/heap/trie.h"
#include "rt/summary/map_entries.h"
#include "rt/summary/value_text.h"
#include "support/format.h"

namespace shoal::rt {
namespace {

using Kind = Schema::Kind;

constexpr size_t kLongestLabel = 200;
constexpr size_t kLongestKey = 100'000;
constexpr size_t kMostVariables = 5'000'000;

Variable::Kind variableKind(Kind kind) {
  switch (kind) {
    case Kind::Real: return Variable::Kind::Real;
    case Kind::Int: return Variable::Kind::Int;
    case Kind::Bool: return Variable::Kind::Bool;
    default: return Variable::Kind::Category;
  }
}

}  // namespace

// A run that resampling made has one founder, so a run over several was never drawn.
bool VariableFinder::isUniform(const Holder& holder, uint32_t place) const {
  if (holder.leaves == nullptr) return holder.uniform;
  const Leaf& leaf = holder.leaves[place];
  return leaf.uniform || (leaf.values.size() == 1 && sample_.kind() == Sample::Kind::Particles &&
                          sample_.sweeps()[holder.sweep].severalFounders);
}

bool VariableFinder::isUniform(const Holders& holders, uint32_t place) const {
  return std::ranges::all_of(holders, [&](const Holder& holder) { return isUniform(holder, place); });
}

// Skips runs without weight, whose words mean nothing.
template <class Visit>
void VariableFinder::forEachRun(const Holder& holder, uint32_t place, Visit visit) const {
  const Sample::Sweep& sweep = sample_.sweeps()[holder.sweep];
  const auto offer = [&](Word value, uint32_t begin, uint32_t end) {
    const double mass = sample_.mass(sweep, begin, end);
    if (mass > 0) visit(DrawRun{value, mass, begin, end});
  };
  if (holder.leaves == nullptr) return offer(holder.words[place], holder.begin, holder.end);
  const Leaf& leaf = holder.leaves[place];
  const Word* values = leaf.values.data();
  if (!leaf.starts) {
    for (uint32_t i = holder.begin; i < holder.end; ++i) offer(values[i - sweep.begin], i, i + 1);
    return;
  }
  const uint32_t* starts = leaf.starts->data();
  size_t run = std::upper_bound(starts, starts + leaf.values.size(), holder.begin - sweep.begin) - starts - 1;
  for (uint32_t begin = holder.begin; begin < holder.end; ++run) {
    const uint32_t end = std::min(holder.end, sweep.begin + starts[run + 1]);
    offer(values[run], begin, end);
    begin = end;
  }
}

Holders VariableFinder::allDraws() const {
  Holders holders;
  for (const Sample::Sweep& sweep : sample_.sweeps()) {
    holders.push_back(
        {sweep.draws->leaves.data(), nullptr, sweep.begin, sweep.end, uint32_t(holders.size())});
  }
  return holders;
}

Holders VariableFinder::whereTrue(const Holders& holders, uint32_t place) const {
  Holders kept;
  for (const Holder& holder : holders) {
    bool extending = false;  // over the dead too, which later passes skip
    forEachRun(holder, place, [&](const DrawRun& run) {
      if (run.value.integer != 0) {
        if (!extending) kept.emplace_back(holder).begin = run.begin;
        kept.back().end = run.end;
      }
      extending = run.value.integer != 0;
    });
  }
  return kept;
}

std::span<DrawRun> VariableFinder::runsAt(const Holders& holders, uint32_t place) {
  size_t most = 0;
  for (const Holder& holder : holders) {
    const size_t draws = holder.end - holder.begin;
    most += holder.leaves != nullptr ? std::min(draws, holder.leaves[place].values.size()) : 1;
  }
  if (runs_.size() < most) runs_.resize(most);
  DrawRun* next = runs_.data();
  for (const Holder& holder : holders) forEachRun(holder, place, [&](const DrawRun& run) { *next++ = run; });
  return {runs_.data(), next};
}

std::vector<Variable> VariableFinder::find(const Holders& holders, Schema::TypeId type, uint32_t firstLeaf,
                                           const std::string& name, Location where) {
  where_ = where;
  visit(holders, type, layouts_.inLeafOrder() + firstLeaf, {name});
  return std::exchange(found_, {});
}

// Only declared sums can be recursive, and they are not entered here, so the depth is that of the type.
void VariableFinder::visit(const Holders& holders, Schema::TypeId id, const uint32_t* order,
                           const Path& path) {
  const Schema::Type& type = layouts_.type(id);
  switch (type.kind) {
    case Kind::Opaque: break;
    case Kind::Array: visitArray(holders, id, *order, path); break;
    case Kind::Optional: visit(whereTrue(holders, *order), type.element, order + 1, {path.name, true}); break;
    case Kind::Tuple:
    case Kind::Record:
      for (size_t f = 0; f < type.fields.size(); ++f) {
        const Schema::Field& field = type.fields[f];
        const std::string own = type.kind == Kind::Tuple ? std::to_string(f) : field.name;
        visit(holders, field.type, order + field.firstLeaf,
              {path.name.empty() ? own : format("{}.{}", path.name, own), path.optional});
      }
      break;
    default: type.isMap ? visitMap(holders, id, *order, path) : visitScalar(holders, id, *order, path);
  }
}

void VariableFinder::visitArray(const Holders& holders, Schema::TypeId id, uint32_t place, const Path& path) {
  struct Source {
    Holder holder;  // its leaves are the elements, if `array` is null
    const Array* array;
    size_t length;
    size_t start = 0;       // of the array
    size_t stretchEnd = 0;  // the elements before it follow `holder.words` in memory
  };
  std::vector<Source> sources;
  for (Holder holder : holders) {
    if (holder.leaves != nullptr && holder.leaves[place].length) {
      const Leaf& leaf = holder.leaves[place];
      holder.leaves = leaf.elements.data();
      sources.push_back({holder, nullptr, *leaf.length});
      continue;
    }
    const bool uniform = isUniform(holder, place);
    forEachRun(holder, place, [&](const DrawRun& run) {
      const Array* array = asArray(run.value.object);
      sources.push_back({{nullptr, nullptr, run.begin, run.end, holder.sweep, uniform},
                         array,
                         size_t(lengthOf(array)),
                         array->start});
    });
  }

  const std::vector<uint32_t>& layout = layouts_.ofElement(id);
  Holders elements;
  for (size_t index = 0;; ++index) {
    std::erase_if(sources, [&](const Source& source) { return source.length <= index; });
    if (sources.empty()) return;
    elements.clear();
    for (Source& source : sources) {
      Holder& own = source.holder;
      if (source.array == nullptr) {
        elements.emplace_back(own).leaves += index * layout.size();
        continue;
      }
      if (index < source.stretchEnd) {
        own.words += layout.size();
      } else {
        own.words = elementOf(source.array, int64_t(index));
        source.stretchEnd = index < source.start ? index + kFan : source.length;
      }
      // Relatives share the early parts of a long array, which then count as one run.
      Holder* last = elements.empty() ? nullptr : &elements.back();
      if (last && index < source.start && last->words == own.words && last->end == own.begin &&
          sample_.followsRelative(own.begin)) {
        last->end = own.end;
      } else {
        elements.push_back(own);
      }
    }
    visit(elements, layouts_.type(id).element, layout.data(),
          {format("{}[{}]", path.name, index), path.optional});
  }
}

// Each key is summarised over the draws that have it.
void VariableFinder::visitMap(const Holders& holders, Schema::TypeId id, uint32_t place, const Path& path) {
  const MapReader reader(layouts_, id);
  std::vector<const Word*> entries;
  Holders all;
  for (const Holder& holder : holders) {
    const bool uniform = isUniform(holder, place);
    forEachRun(holder, place, [&](const DrawRun& run) {
      for (const Word* entry : reader.entries(run.value.object)) {
        entries.push_back(entry);
        all.push_back({nullptr, entry, run.begin, run.end, holder.sweep, uniform});
      }
    });
  }
  for (const std::vector<size_t>& group : reader.groupByKey(entries)) {
    Holders values;
    for (const size_t entry : group) values.push_back(all[entry]);
    std::string name = path.name + '[';
    if (!appendValue(name, layouts_, reader.key().type, {reader.key().order, entries[group.front()]},
                     Notation::Exact, kLongestKey)) {
      throw Error(where_,
                  format("`{}` has a key whose text takes more than {} bytes", path.name, kLongestKey),
                  "return its keys and its values as arrays");
    }
    visit(values, reader.value().type, reader.value().order, {name + ']', path.optional});
  }
}

void VariableFinder::visitScalar(const Holders& holders, Schema::TypeId id, uint32_t place,
                                 const Path& path) {
  if (found_.size() == kMostVariables) {
    throw Error(where_, format("the result has more than {} scalars", kMostVariables),
                "return only the parts that are of interest");
  }
  Variable& variable = found_.emplace_back();
  variable.name = path.name;
  variable.where = where_;
  variable.kind = variableKind(layouts_.type(id).kind);

  const std::span<DrawRun> runs = runsAt(holders, place);
  double present = 0;
  for (const DrawRun& run : runs) present += run.mass;
  if (path.optional || present < kAlwaysPresent) variable.present = present < kAlwaysPresent ? present : 1;
  if (runs.empty()) return;

  bool hasNaN = false;
  for (DrawRun& run : runs) {
    run.mass /= present;
    hasNaN |= variable.kind == Variable::Kind::Real && std::isnan(run.value.real);
  }
  if (hasNaN) refuseNaN(path.name);
  if (variable.kind != Variable::Kind::Real) listValues(variable, id, runs);
  describer_.describe(variable, runs, isUniform(holders, place));
}

// Also turns the runs' values into reals.
void VariableFinder::listValues(Variable& variable, Schema::TypeId id, std::span<DrawRun> runs) {
  const Kind kind = layouts_.type(id).kind;
  const bool isReference = kind == Kind::String || kind == Kind::Sum;
  std::vector<Word> references;
  if (isReference) {
    references.reserve(runs.size());
    for (DrawRun& run : runs) {
      const std::optional<uint64_t> digest = digester_.digest(id, run.value);
      if (!digest) refuseNaN(variable.name);
      references.push_back(std::exchange(run.value, {.integer = int64_t(*digest)}));
    }
  }
  variable.values = mostProbable(runs);
  for (ProbableValue& value : variable.values) {
    Word word{.integer = value.key};
    if (isReference) {
      const auto first =
          std::ranges::find(runs, value.key, [](const DrawRun& run) { return run.value.integer; });
      word = references[first - runs.begin()];
    }
    const Value whole{layouts_.inLeafOrder(), &word};
    if (!appendValue(value.json, layouts_, id, whole, Notation::Json, longestJson_))
      value.json = std::string();
    if (!appendValue(value.label, layouts_, id, whole, Notation::Source, kLongestLabel)) value.label += "…";
  }
  for (DrawRun& run : runs) run.value.real = double(run.value.integer);
}

void VariableFinder::refuseNaN(const std::string& name) const {
  throw Error(where_, format("`{}` is NaN in a draw of the result", name),
              "NaN comes from such as 0/0, inf - inf, or the log or square root of a negative number");
}

}  // namespace shoal::rt
