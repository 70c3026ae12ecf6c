#include "frontend/frontend.h"

#include "frontend/check/program.h"
#include "frontend/lower/describe.h"
#include "frontend/lower/module.h"
#include "frontend/syntax/sources.h"

namespace shoal::frontend {
namespace {

class Checked : public CheckedModel {
 public:
  Checked(const std::string& path, std::vector<SourceFile>& files)
      : syntax_(parseSources(path, files)), program_(syntax_), schema_(describe(program_, files)) {}

  std::string printAst() const override {
    std::string text;
    for (const auto& file : syntax_) text += ast::print(*file);
    return text;
  }

  std::unique_ptr<ir::Module> lower(bool enumerates, bool scores, bool simulates) override {
    program_.drawsObserved = simulates;
    program_.scoresDraws = scores;
    program_.enumeratesModel = enumerates;
    try {
      auto module = std::make_unique<ir::Module>();
      module->schema = schema_;
      ModuleLowering(program_, *module, enumerates || program_.infersExactly).run();
      module->openLibrary = [this, &module = *module]() -> ir::Library {
        return std::bind_front(&ModuleLowering::link,
                               std::make_shared<ModuleLowering>(program_, module, false));
      };
      return module;
    } catch (const TypeTooLarge&) {
      program_.refuseLargeType();
    }
  }

 private:
  Syntax syntax_;
  Program program_;
  Schema schema_;
};

}  // namespace

std::unique_ptr<CheckedModel> check(const std::string& path, std::vector<SourceFile>& files) {
  return std::make_unique<Checked>(path, files);
}

}  // namespace shoal::frontend
