// Checks a document against a model's type, and builds the value.
#pragma once

#include "rt/abi.h"
#include "rt/data/document.h"
#include "support/schema.h"

namespace shoal::rt::data {

// Writes the leaves of the input's value, whose objects are immortal. Throws Error at the first mismatch.
void build(const Schema& schema, const Schema::Input& input, const Document& document, Document::NodeId root,
           Word* leaves);

}  // namespace shoal::rt::data
