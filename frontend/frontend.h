// From source text to IR. Every function here throws shoal::Error, with all the faults that it found.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "ir/ir.h"
#include "support/diagnostic.h"

namespace shoal::frontend {

// A model that has been parsed and type-checked.
class CheckedModel {
 public:
  virtual ~CheckedModel() = default;
  virtual std::string printAst() const = 0;
  // A new module each time, always with the same schema. Distributions have the method "enumerate" if
  // `enumerates` or if the model has an exact `infer`. With `scores`, all that are drawn from have "logpdf",
  // and those of parameters have bounds. With `simulates`, all that are observed under have "sample". Its
  // `openLibrary` works while this object lives.
  virtual std::unique_ptr<ir::Module> lower(bool enumerates, bool scores = false, bool simulates = false) = 0;
};

// Reads the file and its imports into `files`, which the caller needs in order to render an Error. If `files`
// already holds one file, that is taken as the content of `path`.
std::unique_ptr<CheckedModel> check(const std::string& path, std::vector<SourceFile>& files);

}  // namespace shoal::frontend
