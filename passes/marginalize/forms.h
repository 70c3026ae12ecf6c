// Symbolic values in the rewritten code: how they are held, computed with and realised.
//
// In SSA form one is an offset, a coefficient and a handle; if the handle is 0 it is just the offset. Inside
// an object it is a box: a NaN whose payload is the handle, or an array of one such element. So no type
// changes, and a concrete value needs no conversion to stand where a symbolic one may.
#pragma once

#include "passes/marginalize/store.h"

namespace shoal::passes::conjugate {

struct Form {
  ir::Value* value = nullptr;  // the offset, if there is a handle
  Slot slot = kNoSlot;         // also describes the boxes inside an array
  ir::Value* coefficient = nullptr;
  ir::Value* handle = nullptr;
};

class Forms {
 public:
  Forms(Weaver& code, Store& store, const Flow& flow, const Groups& groups)
      : code_(code), store_(store), flow_(flow), groups_(groups) {}

  // What crosses a join or a call: only the parts that the slot does not fix.
  ir::Types leafTypes(ir::Type type, Slot slot) const;
  ir::Values leaves(const Form& form) const;
  Form fromLeaves(ir::Type type, Slot slot, ir::Values::const_iterator& leaf);

  Form variable(ir::Type type, Slot slot, ir::Value* handle);
  ir::Value* box(const Form& form);
  Form unbox(ir::Value* stored, Slot slot);
  ir::Value* isConcrete(const Form& form);  // of one that has a handle
  // Of a real, with the handle 0 if it has none.
  ir::Values parts(const Form& form);

  enum class Fate : uint8_t {
    Keep,
    Realise,
    StandIn,  // some value that the variable could take, for a check of parameters
    File,     // a ticket, as it goes into a path
  };
  // Gives each symbolic part the fate that its index among the form's slots has.
  Form settle(const Form& form, const std::function<Fate(int)>& fate);
  Form adapt(const Form& form, Slot to);  // realises what that slot cannot hold
  Form realiseOuter(const Form& form);    // and leaves the elements as they are
  ir::Value* realise(const Form& form) { return adapt(form, kNoSlot).value; }
  ir::Value* valueGiven(const Form& form, ir::Value* variable);

  // Of a matrix that may hold multiples of gammas: its value if that gamma were 1, and the gamma's handle. If
  // there is not just one, or the rest is not zero, the matrix is realised and the handle is 0.
  Form factorOut(const Form& matrix);
  // The standard deviation in units of which a group's are held, drawn if need be. The handle is the
  // Gaussian's, where each has its own.
  ir::Value* unitOf(GroupId id, ir::Value* handle = nullptr);

  // An operand that has a handle stays symbolic.
  Form compute(const ir::Op& op, const std::vector<Form>& operands);

  // Frees the nodes of a graph that these values do not need, or a table if they need none of it.
  void collect(GroupId id, const std::vector<Form>& used);
  // Moves the present state among these values to the top of a graph, if that has grown wide.
  void regroup(GroupId id, const std::vector<Form>& used);

  GroupSet realised;  // the groups for which a realisation has been emitted

 private:
  bool holdsBoxes(const Form& form, const std::function<bool(Slot)>& test) const;
  ir::Value* realiseBelief(GroupId id, ir::Value* handle, bool mixed);
  ir::Value* standIn(const Form& form);
  ir::Value* handleIn(ir::Value* stored, int64_t tag);
  ir::Value* boxOf(ir::Value* handle, ir::Type type);
  ir::Value* power(Kinds kind, ir::Value* variable);
  Form sum(const ir::Op& op, const Form& left, const Form& right);
  // `present` passes over all but the end of a long array, which is taken to be a path.
  ir::Value* gather(const Form& form, GroupId id, bool present, ir::Value* handles);
  void tend(GroupId id, const std::vector<Form>& used, bool present, std::string_view test,
            std::string_view cure);

  Weaver& code_;
  Store& store_;
  const Flow& flow_;
  const Groups& groups_;
};

}  // namespace shoal::passes::conjugate
