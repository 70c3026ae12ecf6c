// shoal-opt [--enumerate|--replay|--prior|--bind|--fix] PASS... < FILE: reads IR, runs those passes, verifies
// after each, and prints the result.
#include <iostream>
#include <iterator>
#include <span>

#include "ir/text.h"
#include "ir/verify.h"
#include "passes/pipeline.h"

int main(int argc, char** argv) {
  std::vector<shoal::SourceFile> files;
  try {
    files.push_back({"<stdin>", {std::istreambuf_iterator<char>(std::cin), {}}});
    const auto module = shoal::ir::parse(files[0].text);
    shoal::ir::verify(*module);
    shoal::Variant variant;
    for (const std::string_view word : std::span(argv + 1, argv + argc)) {
      if (word == "--enumerate") {
        variant.form = shoal::Variant::Form::Enumerated;
      } else if (word == "--replay") {
        variant.form = shoal::Variant::Form::Replay;
      } else if (word == "--prior") {
        variant.form = shoal::Variant::Form::Prior;
      } else if (word == "--bind") {
        variant.binds = true;
      } else if (word == "--fix") {
        variant.fixes = true;
      } else if (!shoal::passes::runPass(*module, variant, word)) {
        throw shoal::Error({}, "there is no pass called " + std::string(word));
      }
      shoal::ir::verify(*module);
    }
    std::cout << shoal::ir::print(*module, true);
    return 0;
  } catch (const shoal::Error& error) {
    std::cerr << shoal::render(error.diagnostics[0], files);
  } catch (const std::exception& error) {
    std::cerr << error.what() << '\n';
  }
  return 1;
}
