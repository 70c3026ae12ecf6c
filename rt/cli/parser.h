// Command-line parsing: the little of CLI11 that Shoal needs, so that CLI11 is compiled once.
#pragma once

#include <functional>
#include <memory>
#include <stdexcept>
#include <string>

namespace CLI {
class App;
}

namespace shoal::rt {

// A wrong call: exit status 2.
struct UsageError : std::runtime_error {
  using std::runtime_error::runtime_error;
};

enum class Occurs : uint8_t { Optional, Required, Repeated };

// A command or a subcommand. Copies refer to the same one.
class Parser {
 public:
  Parser(const std::string& program, const std::string& description, const std::string& footer);

  // Exactly one subcommand must be given, if there are any. `chosen` is called after its options are read.
  Parser subcommand(const std::string& name, const std::string& description, const std::string& footer,
                    std::function<void()> chosen);
  // A name without dashes is positional. `take` gets each value, and may throw UsageError.
  void option(const std::string& names, const std::string& placeholder, const std::string& help,
              std::function<void(const std::string&)> take, Occurs occurs = Occurs::Optional);
  void flag(const std::string& name, const std::string& help, bool& value);
  void version(const std::string& text);

  // Returns false if it printed the help or the version instead. Throws UsageError.
  bool parse(int argc, char** argv);

 private:
  explicit Parser(std::shared_ptr<CLI::App> app) : app_(std::move(app)) {}

  std::shared_ptr<CLI::App> app_;
};

}  // namespace shoal::rt
