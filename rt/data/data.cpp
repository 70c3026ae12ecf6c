#include "rt/data/data.h"

#include <sys/stat.h>

#include <algorithm>
#include <cstring>

#include "rt/data/build.h"
#include "rt/data/json.h"
#include "rt/data/table.h"
#include "rt/data/text.h"
#include "rt/data/tree.h"
#include "support/file.h"
#include "support/format.h"

namespace shoal::rt {
namespace {

using data::Document;
using data::Source;

enum class Format : uint8_t { Json, Table, Newick };

std::string nameOf(const std::string& path) { return path == "-" ? "standard input" : path; }

std::string asText(std::string text, const std::string& name) {
  if (text.find('\0') != std::string::npos) {
    throw Error({}, format("{} is not UTF-8 text", name), "save it as UTF-8, in CSV, JSON or Newick");
  }
  if (text.starts_with("\uFEFF")) text.erase(0, 3);
  if (text.find('\n') == std::string::npos) std::ranges::replace(text, '\r', '\n');
  if (text.find_first_not_of(" \t\r\n") == std::string::npos) throw Error({}, format("{} is empty", name));
  return text;
}

// By the extension or, for a pipe, by the first character.
Format formatOf(const std::string& path, std::string_view text) {
  const std::string extension = data::folded(path.substr(path.rfind('.') + 1));
  if (extension == "json") return Format::Json;
  if (extension == "csv" || extension == "tsv") return Format::Table;
  for (const char* known : {"nwk", "newick", "tre", "tree", "trees", "nex", "nexus"}) {
    if (extension == known) return Format::Newick;
  }
  text.remove_prefix(text.find_first_not_of(" \t\r\n"));
  if (text.starts_with('(') || text.starts_with("[&")) return Format::Newick;
  return text.starts_with('{') || text.starts_with('[') ? Format::Json : Format::Table;
}

// Sources are read from the one that overrides all others down, so a value that is overridden is never built.
class Reader {
 public:
  Reader(const Schema& schema, const DataOptions& options, std::vector<SourceFile>& files)
      : schema_(schema), options_(options), files_(files), givers_(schema.inputs.size()) {
    size_t words = 0;
    for (const Schema::Input& input : schema.inputs) {
      words = std::max(words, input.firstGlobal + 1 + schema.leaves(input.type).size());
    }
    data_.inputs.resize(words);
  }

  void assign(const std::string& assignment) {
    const size_t equals = assignment.find('=');
    const std::string name = assignment.substr(0, equals);
    const Schema::Input* input = inputNamed(name);
    if (input == nullptr) throw Error({}, format("--set: the model has no input `{}`", name), whatItTakes());
    const std::string value = assignment.substr(equals + 1);
    const Source source = add(format("--set {}", name), value);
    try {
      give(*input, data::readJson(source), 0, "");
    } catch (const Error&) {
      if (schema_.types[input->type].kind == Schema::Kind::String && !value.starts_with('"')) {
        throw Error(source.place(0), format("`{}` is a string, which needs JSON's quotes", name),
                    format("write --set '{}=\"text\"'", name));
      }
      throw;
    }
  }

  void fix(const std::string& assignment) {
    const size_t equals = assignment.find('=');
    const std::string name = assignment.substr(0, equals);
    const Schema::Parameter& parameter = parameterNamed(name);
    const Source source = add(format("--fix {}", name), assignment.substr(equals + 1));
    data_.fixed.resize(schema_.parameters.size());
    std::vector<Word>& leaves =
        data_.fixed[&parameter - schema_.parameters.data()].emplace(schema_.leaves(parameter.type).size());
    data::build(schema_, {name, parameter.where, parameter.type}, data::readJson(source), 0, leaves.data());
  }

  void read(const std::string& argument) {
    const size_t equals = argument.find('=');
    struct stat ignored{};
    const bool named = equals != std::string::npos && stat(argument.c_str(), &ignored) != 0;
    const Schema::Input* target = named ? inputNamed(argument.substr(0, equals)) : nullptr;
    if (named && target == nullptr && stat(argument.c_str() + equals + 1, &ignored) == 0) {
      throw Error({}, format("--data: the model has no input `{}`", argument.substr(0, equals)),
                  whatItTakes());
    }
    const std::string path = target != nullptr ? argument.substr(equals + 1) : argument;
    const std::string name = nameOf(path);
    const Source source = add(name, asText(options_.load(path), name));
    data_.paths.push_back(path);

    switch (formatOf(path, source.text)) {
      case Format::Json:
        if (target != nullptr) {
          give(*target, data::readJson(source), 0, name);
        } else {
          giveMembers(data::readJson(source), name);
        }
        break;
      case Format::Table: {
        const auto inputs = target != nullptr ? std::span(target, 1) : std::span(schema_.inputs);
        const data::Table table = data::readTable(source, schema_, inputs, options_.decimal);
        giveMembers(table.document, name);
        for (const std::string& heading : table.unread)
          unused_.push_back(format("{} in {}", data::quoted(heading), name));
        // The file's text is not kept, so its places become part of the messages.
        for (const auto& [where, message, hint] : table.warnings)
          data_.warnings.push_back({{}, format("{}:{}: {}", name, where.line, message), hint});
        break;
      }
      case Format::Newick: {
        const Schema::Input& input = treeInput(target, name);
        give(input, data::readTrees(source, schema_, input), 0, name);
      }
    }
    files_.pop_back();
  }

  Data finish() {
    std::vector<Diagnostic> missing;
    for (const Schema::Input& input : schema_.inputs) {
      const Schema::Type& type = schema_.types[input.type];
      Word& given = data_.inputs[input.firstGlobal];
      if (given.integer != 0 || input.hasDefault) continue;
      given.integer = 1;  // as `none`
      if (type.kind == Schema::Kind::Optional) continue;
      missing.push_back({input.where, format("no data was given for `{}: {}`", input.name, type.name),
                         unused_.empty() ? format("pass it with --data FILE or --set {}=JSON", input.name)
                                         : format("the model does not read {}", data::listed(unused_))});
    }
    if (!missing.empty()) throw Error(std::move(missing));
    return std::move(data_);
  }

 private:
  Source add(std::string name, std::string text) {
    files_.push_back({std::move(name), std::move(text)});
    return {files_.back().text, uint32_t(files_.size() - 1)};
  }

  const Schema::Input* inputNamed(std::string_view name) const {
    const auto found = std::ranges::find(schema_.inputs, name, &Schema::Input::name);
    return found == schema_.inputs.end() ? nullptr : &*found;
  }

  const Schema::Parameter& parameterNamed(const std::string& name) const {
    const Schema::Parameter* found = nullptr;
    std::vector<std::string> names;
    for (const Schema::Parameter& parameter : schema_.parameters) {
      if (parameter.fixable) names.push_back(format("`{}`", parameter.name));
      if (parameter.name != name) continue;
      if (found != nullptr)
        throw Error(parameter.where, format("--fix: the model draws `{}` twice", name), "rename one");
      found = &parameter;
    }
    if (found != nullptr && found->fixable) return *found;
    if (found != nullptr) {
      throw Error(found->where, format("--fix: `{}` is not a parameter", name),
                  "its distribution depends on a draw that is not one");
    }
    throw Error({}, format("--fix: the model has no parameter {}", data::quoted(name)),
                names.empty() ? "a parameter is a `let name ~ d;` directly in the model block"
                              : format("its parameters are {}", data::listed(names)));
  }

  std::string whatItTakes() const {
    std::vector<std::string> names;
    names.reserve(schema_.inputs.size());
    for (const Schema::Input& input : schema_.inputs) names.push_back(format("`{}`", input.name));
    return names.empty() ? "it declares no `data`" : format("its inputs are {}", data::listed(names));
  }

  const Schema::Input& treeInput(const Schema::Input* target, const std::string& file) const {
    std::vector<const Schema::Input*> trees;
    for (const Schema::Input& input : schema_.inputs) {
      if ((target == nullptr || target == &input) && data::holdsTrees(schema_, input.type))
        trees.push_back(&input);
    }
    if (trees.size() == 1) return *trees.front();
    if (trees.empty()) {
      throw Error(target != nullptr ? target->where : Location{},
                  format("{} is a Newick tree, but the model has no tree to fill with it", file),
                  "declare an input such as `data tree: Phylogeny;`");
    }
    throw Error({}, format("{} could fill more than one of the model's trees", file),
                format("name the one that it is for: --data {}={}", trees.front()->name, file));
  }

  // `file` is empty for --set, which is meant to override.
  void give(const Schema::Input& input, const Document& document, Document::NodeId node,
            const std::string& file) {
    Word* words = &data_.inputs[input.firstGlobal];
    std::string& giver = givers_[size_t(&input - schema_.inputs.data())];
    if (words->integer == 0) {
      data::build(schema_, input, document, node, words + 1);
      words->integer = 1;
      giver = file;
    } else if (!giver.empty()) {
      data_.warnings.push_back({input.where, format("`{}` is in both {} and {}; the later file is used",
                                                    input.name, file, giver)});
    }
  }

  void giveMembers(const Document& document, const std::string& file) {
    if (document[0].kind != Document::Kind::Object) {
      document.source.fail(
          document[0].offset,
          format("a data file is an object with a key for each input, but this is {}", document.describe(0)),
          format("if it is the value of one input, pass it as --data NAME={}", file));
    }
    std::vector<const Schema::Input*> absent;
    for (const Schema::Input& input : schema_.inputs) {
      if (const auto node = document.find(0, input.name)) {
        give(input, document, *node, file);
      } else {
        absent.push_back(&input);
      }
    }
    // Stan's files hold lengths and more, so other keys are fine unless a default would hide a slip.
    const std::vector<Document::Member> members = document.members(0);
    for (const Document::Member& member : members) {
      if (inputNamed(member.key) != nullptr) continue;
      unused_.push_back(format("{} in {}", data::quoted(member.key), file));
      for (const Schema::Input* input : absent) {
        if (data::folded(member.key) != data::folded(input->name)) continue;
        data_.warnings.push_back({input->where, format("{} is not read, since this input is spelled `{}`",
                                                       unused_.back(), input->name)});
      }
    }
    if (absent.size() == schema_.inputs.size() && !members.empty()) {
      data_.warnings.push_back({{}, format("the model reads nothing from {}: {}", file, whatItTakes())});
    }
  }

  const Schema& schema_;
  const DataOptions& options_;
  std::vector<SourceFile>& files_;
  std::vector<std::string> givers_;  // the file that gave each input
  std::vector<std::string> unused_;
  Data data_;
};

}  // namespace

std::string loadData(const std::string& path) {
  const std::string name = nameOf(path);
  // A file that is too large is refused unread. A growing text needs twice its size.
  const size_t limit = std::min(kMaxDataBytes, memoryLimit() / 2);
  struct stat status{};
  const size_t size = path != "-" && stat(path.c_str(), &status) == 0 ? size_t(status.st_size) : 0;
  std::string text;
  if (size <= limit) {
    text.reserve(size);
    const int failure = path == "-" ? readStandardInput(limit, text) : readFile(path, limit, text);
    if (failure != 0) throw Error({}, format("cannot read {}: {}", name, std::strerror(failure)));
  }
  if (std::max(size, text.size()) > kMaxDataBytes) {
    throw Error({}, format("{} is larger than the limit of {} GiB", name, kMaxDataBytes >> 30));
  }
  if (std::max(size, text.size()) > limit) raiseOutOfMemory();
  return text;
}

Data readData(const Schema& schema, const DataOptions& options, std::vector<SourceFile>& files) {
  Reader reader(schema, options, files);
  std::for_each(options.assignments.rbegin(), options.assignments.rend(),
                [&](auto& each) { reader.assign(each); });
  std::for_each(options.files.rbegin(), options.files.rend(), [&](auto& each) { reader.read(each); });
  for (const std::string& assignment : options.fixes) reader.fix(assignment);
  return reader.finish();
}

}  // namespace shoal::rt
