// The general form of laziness, for what fusing loops cannot reach: arrays and sums that a recursion builds,
// loops with a `break` or a varying number of pushes, and elements that are read in some other order. A draw,
// with the arithmetic around it, becomes a cell that is filled when it is first read, and the program passes
// the cell's number around instead. Under uniform control those numbers are uniform, so the host keeps the
// books and the draws stay on vector lanes.
//
//   plan     which operations wait, and which values hold cells
//   choose   the loops and recursions for which that pays
//   rewrite  the code that passes cells around
//   cells    the tables behind them, and the function that fills one
#pragma once

#include "ir/ir.h"
#include "support/variant.h"

namespace shoal::passes {

void leaveDrawsPending(ir::Module& module, const Variant& variant);

}  // namespace shoal::passes
