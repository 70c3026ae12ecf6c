// Decides what the columns of a CSV or TSV file mean to a model, and reads their cells by the model's types.
#pragma once

#include <span>

#include "rt/data/document.h"
#include "support/schema.h"

namespace shoal::rt::data {

struct Table {
  // An object with a member for each input that the table fills: from the column of its name or, for an array
  // of records, from the columns of its fields.
  Document document;
  std::vector<std::string> unread;   // the other columns' headings
  std::vector<Diagnostic> warnings;  // placed in the source
};

// `decimal` is '.' or ',', or 0 to judge by the file.
Table readTable(const Source& source, const Schema& schema, std::span<const Schema::Input> inputs,
                char decimal);

}  // namespace shoal::rt::data
