// Reading one particle's value out of a value that host code holds.
#pragma once

#include <cstdint>

#include "rt/abi.h"

namespace shoal::rt {

// Of a column. From any thread, while the queue runs or after it has.
Word wordAt(Object* column, int64_t slot);

// The plain array of one particle, from an array of columns or null.
Array* arrayAt(const Array* columns, int64_t slot);

}  // namespace shoal::rt
