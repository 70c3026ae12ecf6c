#include "test/data/read.h"

#include "frontend/frontend.h"
#include "rt/summary/value_text.h"
#include "support/format.h"
#include "test/scratch.h"

namespace shoal::test {

std::string read(const std::string& declarations, const std::vector<File>& files, rt::DataOptions options) {
  std::vector<SourceFile> sources{{"m.ppl", declarations + "\nmodel {}"}};
  const Schema schema = frontend::check("m.ppl", sources)->lower(false)->schema;
  const Scratch scratch;
  options.files.clear();
  for (const File& file : files) {
    const size_t name = file.name.find('=') + 1;
    options.files.push_back(file.name.substr(0, name) + scratch.write(file.name.substr(name), file.text));
  }

  std::string shown;
  try {
    const rt::Data data = rt::readData(schema, options, sources);
    for (const Schema::Input& input : schema.inputs) {
      if (data.inputs[input.firstGlobal].integer == 0) continue;
      const auto leaves =
          std::span(data.inputs).subspan(input.firstGlobal + 1, schema.leaves(input.type).size());
      shown += format("{}{}={}", shown.empty() ? "" : " ", input.name,
                      rt::valueAsJson(schema, input.type, leaves));
    }
    for (const Diagnostic& warning : data.warnings) shown += " warning: " + warning.message;
  } catch (const Error& error) {
    const auto& [where, message, hint] = error.diagnostics.front();
    shown =
        where ? format("{}:{}:{}: {}", sources[where.file].path, where.line, where.column, message) : message;
    if (!hint.empty()) shown += format(" ({})", hint);
  }
  for (size_t at = 0; (at = shown.find(scratch.path())) != std::string::npos;)
    shown.erase(at, scratch.path().size());
  return shown;
}

}  // namespace shoal::test
