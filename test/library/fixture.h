// Runs a model's text through the command, with a fixed seed. Its return values go to draws.jsonl.
#pragma once

#include "support/format.h"
#include "test/cli/shell.h"

namespace shoal::test {

class Library : public Shell {
 protected:
  Finished runModel(const std::string& text, size_t particles, const std::string& data = "{}") const {
    write("model.ppl", text);
    write("data.json", data);
    return sh(
        shoal::format("shoal run model.ppl --data data.json --method importance --particles {} --seed 1 "
                      "--output draws.jsonl",
                      particles));
  }
};

}  // namespace shoal::test
