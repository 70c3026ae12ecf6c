#include "rt/cli/parser.h"

#include <CLI/App.hpp>
#include <CLI/Config.hpp>
#include <CLI/Formatter.hpp>
#include <cstdio>
#include <filesystem>

namespace shoal::rt {

Parser::Parser(const std::string& program, const std::string& description, const std::string& footer)
    : app_(std::make_shared<CLI::App>(description, program)) {
  app_->footer(footer);
  app_->get_formatter()->column_width(26);
  app_->get_formatter()->label("REQUIRED", "");
}

Parser Parser::subcommand(const std::string& name, const std::string& description, const std::string& footer,
                          std::function<void()> chosen) {
  app_->require_subcommand(0, 1);
  CLI::App* added = app_->add_subcommand(name, description)->footer(footer)->callback(std::move(chosen));
  return Parser({app_, added});
}

void Parser::option(const std::string& names, const std::string& placeholder, const std::string& help,
                    std::function<void(const std::string&)> take, Occurs occurs) {
  const auto takeAll = [names, take = std::move(take)](const CLI::results_t& values) {
    try {
      for (const std::string& value : values) take(value);
    } catch (const UsageError& error) {
      throw UsageError(names + ": " + error.what());
    }
    return true;
  };
  app_->add_option(names, CLI::callback_t(takeAll), help)
      ->type_name(placeholder)
      ->required(occurs == Occurs::Required)
      ->multi_option_policy(occurs == Occurs::Repeated ? CLI::MultiOptionPolicy::TakeAll
                                                       : CLI::MultiOptionPolicy::TakeLast);
}

void Parser::flag(const std::string& name, const std::string& help, bool& value) {
  app_->add_flag_callback(name, [&value] { value = true; }, help);
}

void Parser::version(const std::string& text) {
  app_->set_version_flag("--version", text, "Print the version");
}

bool Parser::parse(int argc, char** argv) {
  try {
    app_->parse(argc, argv);
  } catch (const CLI::CallForHelp&) {
    std::fputs(app_->help().c_str(), stdout);
    return false;
  } catch (const CLI::CallForVersion& version) {
    std::puts(version.what());
    return false;
  } catch (const CLI::ExtrasError&) {
    const std::vector<std::string> extras = app_->remaining(true);
    std::error_code absent;
    const bool isFile = !extras.empty() && std::filesystem::exists(extras[0], absent);
    throw UsageError("unexpected argument: " + CLI::detail::join(extras, " ") +
                     (!isFile ? ""
                      : extras[0].ends_with(".ppl")
                          ? "; a command such as `run` comes first, and takes one model"
                          : "; a data file needs --data before it"));
  } catch (const CLI::ParseError& error) {
    throw UsageError(error.what());
  }
  const std::vector<CLI::App*> commands = app_->get_subcommands(nullptr);
  if (!commands.empty() && app_->get_subcommands().empty()) {
    throw UsageError(
        "name a command: " +
        CLI::detail::join(commands, [](const CLI::App* each) { return each->get_name(); }, ", "));
  }
  return true;
}

}  // namespace shoal::rt
