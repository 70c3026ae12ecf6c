// Where, inside an operation, the elements of a producer's arrays are first needed.
#pragma once

#include "passes/lazy/producer.h"

namespace shoal::passes {

struct Demand {
  enum Order : uint8_t {
    Fixed,      // the same element throughout
    Forward,    // in the order of production
    Backward,   // in the opposite order
    Irregular,  // in one that the data sets
    Random,     // in one that draws set
  };

  ir::Op* anchor;  // it arises just before this, which is as far out as its index is known
  const ir::Op* load;
  size_t depth;     // how many regions of the operation enclose the anchor
  Affine distance;  // the element is that of the iteration distance / stride
  int64_t stride;
  Order order;
  bool scans = false;  // an inner loop goes through the same elements on every turn, and observes nothing
};

struct Demands {
  Demands(const Producer& producer, Indexes& indexes, const Hazards& hazards, ir::Op* op);

  bool any(Demand::Order order) const { return std::ranges::count(list, order, &Demand::order) != 0; }
  // When iterations run in order, only the furthest of several neighbouring elements counts.
  void merge();

  std::vector<Demand> list;
  const ir::Op* otherUse = nullptr;  // of a result of the producer, if not for an element or a length
};

}  // namespace shoal::passes
