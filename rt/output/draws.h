// The draws themselves, as files.
#pragma once

#include <functional>

#include "rt/output/files.h"
#include "rt/output/results.h"

namespace shoal::rt {

// A line for each draw of positive weight: {"chain":1,"log_weight":-9.2,"value":...}.
void writeJsonLines(StagedFile& file, const Results& results);

// Equally weighted draws as CmdStan writes them: a file for each chain, or one for all the sweeps. One file
// is open at a time, since there may be more chains than descriptors.
void writeStanCsv(const std::function<StagedFile&(size_t chain)>& open, const Results& results);

// Whether a value of this type has strings or sums with fields, for which CSV has no column.
bool csvLeavesOut(const Schema& schema, Schema::TypeId type);

}  // namespace shoal::rt
