// A model's source on its way through the frontend and the passes, and the JIT's view of it.
#pragma once

#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "codegen/codegen.h"
#include "frontend/frontend.h"
#include "rt/cli/options.h"
#include "rt/model.h"
#include "support/checks.h"

namespace shoal::tool {

// Calls `work` on a stack that is deep enough for the compiler's recursion over the largest programs.
void onBigStack(const std::function<void()>& work);

// Everything here throws Error, which points into the `files` that the constructor filled.
class Compiler {
 public:
  Compiler(const std::string& path, std::vector<SourceFile>& files);

  const Schema& schema() const { return schema_; }
  const Checks& checks();
  std::string ast() const;
  std::unique_ptr<ir::Module> lowered(const Variant& variant);
  // After all the passes, or those up to and including `last`.
  std::unique_ptr<ir::Module> optimised(const Variant& variant, std::string_view last = {});

 private:
  std::unique_ptr<frontend::CheckedModel> checked_;
  std::unique_ptr<ir::Module> first_;  // lowered for its schema, and kept for the first variant that fits
  Schema schema_;
  std::optional<Checks> checks_;
};

// Compiles each variant when it is first asked for.
class JitModel : public rt::Model {
 public:
  JitModel(Compiler& compiler, const rt::RunOptions& options) : compiler_(compiler), options_(options) {}

  const Schema& schema() const override { return compiler_.schema(); }
  const Checks* checks() override { return &compiler_.checks(); }
  const rt::Program& program(const Variant& variant) override;

 private:
  Compiler& compiler_;
  const rt::RunOptions& options_;
  std::unique_ptr<codegen::Jit> jit_;
  std::map<Variant, const rt::Program*> programs_;
};

}  // namespace shoal::tool
