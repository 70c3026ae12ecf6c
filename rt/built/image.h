// What `shoal build` puts into an executable besides the code, and the function that its `main` calls.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "rt/abi.h"
#include "rt/libraries.h"
#include "support/checks.h"
#include "support/schema.h"
#include "support/variant.h"

namespace shoal::rt {

struct Image {
  Schema schema;
  Checks checks;
  std::vector<Variant> variants;  // in the order of the table of programs
  std::string cpu;
  std::vector<std::string> features;    // the instruction sets of `cpu`, as LLVM names them
  std::vector<std::string> libraries;   // unless the run has --link
  std::vector<ExternFunction> externs;  // in the order of the table of their pointers
};

std::string serialize(const Image& image);
Image deserialize(const char* text);

// The first of these instruction sets that compiled code may use and this machine lacks; or nothing.
std::string_view missingFeature(const std::vector<std::string>& features);

extern "C" int shoalBuiltMain(int argc, char** argv, const char* image, const Program* const* programs,
                              void** const* externs);

}  // namespace shoal::rt
