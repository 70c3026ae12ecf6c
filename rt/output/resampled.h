// Equally weighted draws from weighted ones, for the files.
#pragma once

#include <functional>

#include "rt/output/results.h"
#include "rt/summary/value.h"

namespace shoal::rt {

// How many draws a file may hold. A run that was sized for a goal may have taken a hundred thousand long
// paths to reach a few hundred effective ones, and writing them all would take far longer than finding them
// did.
size_t mostDrawsInFile(const Results& results);

// Systematic resampling. It keeps relatives together, so that a reader's autocorrelation sees their likeness.
void forEachResampled(const Results& results, const Layouts& layouts, size_t rows,
                      const std::function<void(size_t sweep, const Value& draw, size_t copies)>& visit);

}  // namespace shoal::rt
