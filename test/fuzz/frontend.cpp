// Any text is either refused with an Error that can be shown, or lowered to valid IR.
#include "frontend/frontend.h"

#include "ir/verify.h"

// NOLINTNEXTLINE(readability-identifier-naming)
extern "C" int LLVMFuzzerTestOneInput(const char* bytes, size_t size) {
  using namespace shoal;
  const std::string text(bytes, size);
  if (text.find("import") != std::string::npos) return -1;  // it would open any file on the machine
  std::vector<SourceFile> files{{"fuzz.ppl", text}};
  try {
    const auto model = frontend::check("fuzz.ppl", files);
    const bool asksForAll = size % 2 == 0;
    ir::verify(*model->lower(asksForAll, asksForAll, asksForAll));
  } catch (const Error& error) {
    for (const Diagnostic& diagnostic : error.diagnostics) render(diagnostic, files);
  }
  return 0;
}
