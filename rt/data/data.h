// Reads a model's inputs from files, standard input and the command line. docs/data.md gives the formats.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "rt/inference.h"
#include "support/schema.h"

namespace shoal::rt {

constexpr size_t kMaxDataBytes = size_t{1} << 30;  // in one file

// The bytes of a data file, or of standard input for "-". Throws Error.
std::string loadData(const std::string& path);

struct DataOptions {
  std::vector<std::string> files;        // each FILE, NAME=FILE or "-"
  std::vector<std::string> assignments;  // each NAME=JSON
  char decimal = 0;                      // '.' or ',' in tables, or 0 to judge by the file
  std::vector<std::string> fixes;        // each NAME=JSON, for a parameter
  std::function<std::string(const std::string& path)> load = loadData;
};

struct Data {
  std::vector<Word> inputs;        // as `infer` takes them
  std::vector<std::string> paths;  // of the files that were read, or "-"
  std::vector<Diagnostic> warnings;
  FixedValues fixed;
};

// `files` starts as the schema's. Throws Error, after adding to `files` the data that it points into.
Data readData(const Schema& schema, const DataOptions& options, std::vector<SourceFile>& files);

}  // namespace shoal::rt
