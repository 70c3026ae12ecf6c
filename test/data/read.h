// Reads data as a model would, and shows the outcome as text.
#pragma once

#include <string>
#include <vector>

#include "rt/data/data.h"

namespace shoal::test {

struct File {
  std::string name;  // may be NAME=FILE
  std::string text;
};

// "name=value" for each input that was given, in JSON and joined by spaces, and then the warnings. After an
// error, "file:line:column: message (hint)" instead. `options.files` is replaced by `files`.
std::string read(const std::string& declarations, const std::vector<File>& files,
                 rt::DataOptions options = {});

}  // namespace shoal::test
