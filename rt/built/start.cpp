// The start of a built executable. Its `main` is generated, so this library has none.
#include <algorithm>
#include <cstdio>
#include <optional>

#include "rt/built/image.h"
#include "rt/cli/run.h"
#include "support/format.h"

namespace shoal::rt {
namespace {

class BuiltModel : public Model {
 public:
  BuiltModel(const Image& image, const Program* const* programs) : image_(image), programs_(programs) {}

  const Schema& schema() const override { return image_.schema; }
  const Checks* checks() override { return &image_.checks; }

  const Program& program(const Variant& variant) override {
    const auto found = std::ranges::find(image_.variants, variant);
    if (found == image_.variants.end())
      throw Error({}, "this executable was built without the code that these options need");
    return *programs_[found - image_.variants.begin()];
  }

 private:
  const Image& image_;
  const Program* const* programs_;
};

}  // namespace

int shoalBuiltMain(int argc, char** argv, const char* image, const Program* const* programs,
                   void** const* externs) {
  const Image contents = deserialize(image);
  if (const std::string_view missing = missingFeature(contents.features); !missing.empty()) {
    const Diagnostic refusal{{},
                             format("this executable was built for the CPU '{}', and this machine lacks {}",
                                    contents.cpu, missing),
                             "build it on this machine, or with `--cpu x86-64`, which runs everywhere"};
    std::fputs(render(refusal, {}).c_str(), stderr);
    return 1;
  }
  BuiltModel model(contents, programs);
  std::optional<Libraries> libraries;
  return runCommand(model, argc, argv, [&](const std::vector<std::string>& given) {
    libraries.emplace(given.empty() ? contents.libraries : given);
    for (size_t i = 0; i < contents.externs.size(); ++i)
      *externs[i] = libraries->require(contents.externs[i]);
  });
}

}  // namespace shoal::rt
