// The stores of beliefs, as the state of a Weaver, and the code that reads and updates them.
//
// A handle names a belief in its group's store, and 0 names none. A Gaussian's belief is its mean and
// variance, and perhaps the handle of its scale. Any other is the parameters of its prior and whether it is
// realised, in which case the last parameter is its value.
#pragma once

#include <span>

#include "passes/marginalize/groups.h"
#include "passes/marginalize/weaver.h"

namespace shoal::passes::conjugate {

class Store {
 public:
  Store(Weaver& code, const Groups& groups)
      : code_(code), groups_(groups), library_(code.module.openLibrary()) {}

  // Calls a function of the library. A distribution that it gives has the method `method`.
  ir::Values call(std::string_view name, const ir::Values& arguments, std::string_view method = {});

  // The state is the stores of these groups, in order.
  void layOut(const GroupSet& groups);
  ir::Types typesOf(const GroupSet& groups);
  ir::Values get(const GroupSet& groups);
  void set(const GroupSet& groups, std::span<ir::Value* const> values);
  ir::Values empty(const GroupSet& groups);

  void clear(GroupId id) { set({id}, empty({id})); }

  // Of the tiers Single and Table.
  ir::Values read(GroupId id, ir::Value* handle);
  void write(GroupId id, ir::Value* handle, const ir::Values& belief);
  ir::Value* add(GroupId id, const ir::Values& belief);

  // Of a graph or of blocks: the name of one of its functions in the library, such as _graph_draw.
  std::string nameOf(GroupId id, std::string_view verb) const;
  // Calls such a function, which takes the store first and gives it back first, for its other results.
  ir::Values change(GroupId id, std::string_view verb, const ir::Values& arguments);

  // An index for (offset, coefficient, handle), in a group that is aliased. The index 0 has the handle 0.
  ir::Value* addAlias(GroupId id, const ir::Values& form);
  ir::Values readAlias(GroupId id, ir::Value* index);

 private:
  ir::Types beliefTypes(const Group& group) const;
  const ir::Types& typesOf(GroupId id);
  std::span<ir::Value*> leaves(GroupId id);

  Weaver& code_;
  const Groups& groups_;
  ir::Library library_;
  std::map<GroupId, ir::Types> types_;
  std::map<GroupId, size_t> offsets_;
};

}  // namespace shoal::passes::conjugate
