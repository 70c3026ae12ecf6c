// Reads Newick into any sum type that is shaped like a tree.
//
// Such a type has one case for tips. Each other case has its children as fields of the type itself, or as one
// array of it. The fields `age`, `length`, and `name` or `label` are filled from the file.
#pragma once

#include "rt/data/document.h"
#include "support/schema.h"

namespace shoal::rt::data {

// Whether it is such a type, or an array or an optional of one.
bool holdsTrees(const Schema& schema, Schema::TypeId type);

// The input's value. Throws Error.
Document readTrees(const Source& source, const Schema& schema, const Schema::Input& input);

}  // namespace shoal::rt::data
