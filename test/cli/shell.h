// Runs commands as a user would: by a shell, in an empty folder, with `shoal` on the path.
#pragma once

#include <gtest/gtest.h>

#include <string>

#include "test/scratch.h"

namespace shoal::test {

struct Finished {
  int status;  // above 128 after a signal
  std::string out;
  std::string err;
};

// The folder starts with mean.ppl, whose posterior is known exactly, and y.json for it. $SOURCE and $BUILD
// are the project's folders.
class Shell : public testing::Test, protected Scratch {
 protected:
  Shell();

  Finished sh(const std::string& command) const;
  // The standard output of a command that must succeed.
  std::string output(const std::string& command) const;
  void expectFailure(const std::string& command, int status, const std::string& message) const;
};

// The number after `key`, somewhere after `object`, in a --json summary.
double numberIn(const std::string& summary, const std::string& key, const std::string& object = {});
// The part of a summary that a seed decides.
std::string resultIn(const std::string& summary);

}  // namespace shoal::test
