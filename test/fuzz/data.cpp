// Any file is either refused with an Error that can be shown, or gives values that survive a trip through
// JSON. An input's first byte chooses the model and the options, and the rest is the file.
#include "rt/data/data.h"

#include <array>
#include <stdexcept>

#include "frontend/frontend.h"
#include "rt/summary/value_text.h"
#include "support/format.h"

namespace shoal {
namespace {

struct Subject {
  const char* file;
  const char* declarations;
};

constexpr std::array kSubjects{
    Subject{"a.json",
            "data y: [real?] = []; data n: int = 0; data m: [[int]] = []; data t: (bool, string)?;"},
    Subject{"a.json",
            "type C = Red | Blue; type T = Leaf(c: C) | Node(kids: [T], p: { x: real, s: string? });"
            "data t: T;"},
    Subject{"a.csv", "data y: [real?]; data n: [int] = []; data dose: real = 0;"},
    Subject{"a.csv", "type C = Red | Blue; data rows: [{ site: string, ok: bool?, c: C?, x: real }];"},
    Subject{"a.nwk", "data t: Phylogeny;"},
    Subject{"a.nwk", "type B = Clade(name: string?, length: real?, age: real, children: [B]); data t: [B];"},
    Subject{"a", "data y: [real?]?; data t: Phylogeny?;"},
};

std::vector<Schema> schemas() {
  std::vector<Schema> all;
  for (const Subject& subject : kSubjects) {
    std::vector<SourceFile> files{{"fuzz.ppl", format("{} model {{}}", subject.declarations)}};
    all.push_back(frontend::check("fuzz.ppl", files)->lower(false)->schema);
  }
  return all;
}

std::string readAsJson(const Schema& schema, const char* file, std::string_view text, char decimal,
                       std::vector<SourceFile>& files) {
  const rt::Data data = rt::readData(
      schema,
      {.files = {file}, .decimal = decimal, .load = [&](const std::string&) { return std::string(text); }},
      files);
  std::string json = "{\"\":0";
  for (const Schema::Input& input : schema.inputs) {
    const auto leaves = std::span(data.inputs).subspan(input.firstGlobal);
    if (leaves.front().integer != 0)
      json += format(",\"{}\":{}", input.name, rt::valueAsJson(schema, input.type, leaves.subspan(1)));
  }
  return json + "}";
}

}  // namespace
}  // namespace shoal

// NOLINTNEXTLINE(readability-identifier-naming)
extern "C" int LLVMFuzzerTestOneInput(const char* bytes, size_t size) {
  using namespace shoal;
  static const std::vector<Schema> kSchemas = schemas();
  if (size == 0) return -1;
  const size_t choice = uint8_t(bytes[0] - '0');
  const Schema& schema = kSchemas[choice % kSubjects.size()];
  const char decimal = std::array{'\0', '.', ','}[choice / kSubjects.size() % 3];
  std::vector<SourceFile> files = schema.files;
  std::string json;
  try {
    json =
        readAsJson(schema, kSubjects[choice % kSubjects.size()].file, {bytes + 1, size - 1}, decimal, files);
  } catch (const Error& error) {
    for (const Diagnostic& diagnostic : error.diagnostics) render(diagnostic, files);
    return 0;
  }
  if (readAsJson(schema, "again.json", json, 0, files) != json) throw std::logic_error("changed: " + json);
  return 0;
}
