// What each subcommand of `shoal` does, once its options are read and the model has been checked.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "rt/cli/options.h"
#include "tools/shoal/compiler.h"

namespace shoal::tool {

struct Call {
  std::vector<std::string> words;  // the whole command line
  std::string model;
  rt::RunOptions run;
  std::string cpu = "native";
  std::string executable;
  std::string stage;
  std::string returnedKey;

  double frontendSeconds = 0;
};

// Each returns the exit status, or throws an Error that points into `files`.
using Command = int (*)(const Call& call, Compiler& compiler, std::vector<SourceFile>& files);
int run(const Call& call, Compiler& compiler, std::vector<SourceFile>& files);
int build(const Call& call, Compiler& compiler, std::vector<SourceFile>& files);
int simulate(const Call& call, Compiler& compiler, std::vector<SourceFile>& files);
int emit(const Call& call, Compiler& compiler, std::vector<SourceFile>& files);
int explain(const Call& call, Compiler& compiler, std::vector<SourceFile>& files);
int check(const Call& call, Compiler& compiler, std::vector<SourceFile>& files);

std::vector<std::string_view> stageNames();

}  // namespace shoal::tool
