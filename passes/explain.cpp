#include "passes/explain.h"

#include <algorithm>
#include <map>
#include <set>

#include "ir/structure.h"
#include "passes/placement.h"
#include "support/format.h"

namespace shoal::passes {

using namespace ir;

namespace {

enum class Kind : uint8_t { Other, Loop, Observation, Draw };

struct Place {
  Kind kind = Kind::Other;
  std::string name;
  std::vector<std::string> history;  // from the passes
  std::set<std::string> execution;   // from the compiled code
  bool checkpoint = false;
};

std::string actionOf(const Op& op) {
  if (buildsArray(op) || op.code == Code::Reserve || op.code == Code::Widen)
    return "builds or changes an array that each particle holds by itself";
  switch (op.code) {
    case Code::Make: return "builds a closure, a distribution or a value of a sum type for each particle";
    case Code::InferExact:
    case Code::InferSmc: return "runs an `infer` for each particle";
    case Code::Print: return "prints";
    case Code::Choose: return "is enumerated";
    case Code::CallOuter:
    case Code::GetVariable:
    case Code::TakeVariable:
    case Code::SetVariable: return "uses the particle's memory";
    default:
      return op.callee ? "calls a function that returns an object" : "keeps an object for each particle";
  }
}

// Why a function that is not marked `vector` is not.
std::string obstacleIn(const Function& function) {
  if (function.recursive) return format("the function on line {} is recursive", function.where.line);
  const Op* cause = nullptr;
  const auto counts = [](const Op* op) { return op->code == Code::Retain || op->code == Code::Release; };
  walk(function.body, [&](const Op* op) {
    if (op->where && needsOneLane(*op) && (!cause || (counts(cause) && !counts(op)))) cause = op;
  });
  return cause ? format("line {} {}", cause->where.line, actionOf(*cause))
               : "it passes on an object of each particle's own";
}

class Explainer {
 public:
  Explainer(const Module& source, const Module& compiled, const Variant& variant)
      : effects_(compiled), vectorizes_(variant.vectorize) {
    for (const Function* function : source.functions)
      walk(function->body, [&](const Op* op) { declare(*op); });
    for (const Note& note : compiled.notes) {
      std::vector<std::string>& history = places_[note.where.packed()].history;
      if (std::ranges::count(history, note.text) == 0) history.push_back(note.text);
    }
    if (variant.binds) noteBound(source, compiled.schema.parameters);
    if (compiled.init) visit(*compiled.init, kOnce);
    visit(*compiled.model, compiled.model->role == Function::Role::Host ? kOnce : "one run at a time");
    // Ancestor sampling repeats each step with the retained draws, which are uniform.
    for (auto& [packed, place] : places_)
      if (variant.ancestors && place.execution.size() > 1) place.execution.erase(kOnce);
  }

  std::vector<Note> notes() const {
    std::vector<Note> notes;
    for (const auto& [packed, place] : places_)
      if (packed != 0) notes.push_back({Location::unpack(packed), describe(place)});
    return notes;
  }

 private:
  static constexpr const char* kOnce = "computed once";
  static constexpr const char* kVector = "vectorised";
  static constexpr const char* kLanes = "lane by lane, because ";

  void declare(const Op& op) {
    const Kind kind = op.code == Code::Sample ? Kind::Draw
                      : op.code == Code::Loop ? Kind::Loop
                      : op.has(kWeighs)       ? Kind::Observation
                                              : Kind::Other;
    if (kind == Kind::Other) return;
    Place& place = places_[op.where.packed()];
    place.kind = std::max(place.kind, kind);
    if (kind == Kind::Draw) place.name = op.text;
  }

  void noteBound(const Module& source, const std::vector<Schema::Parameter>& parameters) {
    walk(source.model->body, [&](const Op* op) {
      if (op->code == Code::Sample && op->integer > 0 && size_t(op->integer) <= parameters.size() &&
          parameters[op->integer - 1].moved)
        places_[op->where.packed()].history.emplace_back("a parameter: each sweep is given its value");
    });
  }

  std::string modeOf(const Function& callee, const Op& call, const std::string& caller) const {
    if (callee.role == Function::Role::Host) return kOnce;
    if (call.code == Code::InferExact) return "one run at a time";
    if (callee.role == Function::Role::Lane && caller != kVector) return caller;
    if (callee.vector) return kVector;
    if (!(effects_.of(callee) & kPerParticle) && std::ranges::all_of(call.operands, isUniform)) return caller;
    return kLanes + (vectorizes_ ? obstacleIn(callee) : "vectorize is off");
  }

  // The kernels of a function of the library have no place of their own.
  void noteLaunches(const Function& library, Place& place) const {
    walk(library.body, [&](const Op* op) {
      if (op->code == Code::Launch && !op->callee->vector)
        place.execution.insert(modeOf(*op->callee, *op, kOnce));
    });
  }

  void visit(const Function& function, const std::string& mode) {
    if (!visited_.emplace(&function, mode).second) return;
    walk(function.body, [&](Op* op) {
      // Only the rare particle that passes the last frame leaves the stages of a recursion.
      if (function.role == Function::Role::Stage && op->code == Code::Call && op->where == op->callee->where)
        return;
      const std::string inner = op->callee ? modeOf(*op->callee, *op, mode) : mode;
      if (op->callee) visit(*op->callee, inner);
      if (op->code == Code::Checkpoint) places_[op->where.packed()].checkpoint = true;
      const auto found = places_.find(op->where.packed());
      if (found == places_.end()) return;
      Place& place = found->second;
      // The library's code is charged to its call.
      const uint32_t traits = op->callee && !op->callee->where ? effects_.of(*op->callee) : ownTraits(*op);
      if (place.kind == Kind::Draw && traits & kDraws && inner != kOnce) place.execution.insert(inner);
      // The algebra of a belief may run lane by lane although the weight does not.
      const bool isSlow = inner.starts_with(kLanes) && (op->code == Code::Native || op->code == Code::Call);
      if (place.kind == Kind::Observation && (traits & kWeighs || isSlow)) place.execution.insert(inner);
      if (place.kind == Kind::Observation && op->callee && !op->callee->where)
        noteLaunches(*op->callee, place);
      if (place.kind == Kind::Loop && op->code == Code::Loop) {
        const bool drives = function.role == Function::Role::Host && contains(op, [](const Op* nested) {
                              return nested->callee && nested->callee->role != Function::Role::Lane;
                            });
        place.execution.insert(drives ? "all particles go through it together" : mode);
      }
    });
  }

  static std::string describe(const Place& place) {
    std::vector<std::string> parts = place.history;
    for (const std::string& mode : place.execution) {
      // One reason is enough. In this order, one that names a line comes after one that does not.
      if (mode.starts_with(kLanes) && !parts.empty() && parts.back().starts_with(kLanes)) parts.pop_back();
      parts.push_back(mode);
    }
    if (parts.empty() && place.kind != Kind::Other) {
      parts.emplace_back(place.kind == Kind::Draw   ? "dropped, since nothing needs it"
                         : place.kind == Kind::Loop ? "unrolled or dropped"
                                                    : "folded into other code");
    }
    if (place.checkpoint)
      parts.emplace_back(place.kind == Kind::Observation ? "a checkpoint follows" : "checkpoint");
    std::string text = place.kind == Kind::Other  ? ""
                       : place.kind == Kind::Loop ? "loop: "
                       : place.kind != Kind::Draw ? "observation: "
                       : place.name.empty()       ? "draw: "
                                                  : format("draw of {}: ", place.name);
    for (const std::string& part : parts) text += &part == parts.data() ? part : "; " + part;
    return text;
  }

  const Effects effects_;
  bool vectorizes_;
  std::map<int64_t, Place> places_;
  std::set<std::pair<const Function*, std::string>> visited_;
};

}  // namespace

std::vector<Note> explain(const Module& source, const Module& compiled, const Variant& variant) {
  return Explainer(source, compiled, variant).notes();
}

}  // namespace shoal::passes
