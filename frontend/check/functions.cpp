// The things that have a body: functions, methods, the model, constants, closures and `infer`.
#include <algorithm>

#include "frontend/check/body.h"
#include "frontend/check/hints.h"
#include "frontend/limits.h"
#include "rt/abi.h"
#include "support/format.h"

namespace shoal::frontend {
namespace {

using Hint = ir::Function::Hint;

Hint hintOf(const ast::Item& item) {
  if (item.has("inline") || item.kind == ast::Item::Kind::Extern) return Hint::Inline;
  return item.has("outline") ? Hint::Outline : item.has("lanewise") ? Hint::Lanewise : Hint::None;
}

}  // namespace

void Body::declareParameters(const ast::Nodes& declared, std::span<Variable* const> variables) {
  for (size_t at = 0; at < declared.size(); ++at) declare(declared[at]->text, variables[at]);
}

// The function's frame is open. If it has no result type, that is inferred.
Node* Body::functionBody(Function& function, Syntax block, std::string_view subject, Type hint) {
  Node* code = this->block(block);
  if (function.result == nullptr) inferResult(function, frames_.back().returns, hint);
  if (!code->stops && !function.result->isUnit() && !function.result->faulty()) {
    fail(function.where,
         format("{} can reach its end without returning {}", subject, nameOf(function.result)),
         "every path needs a 'return'");
  }
  return code;
}

void Body::inferResult(Function& function, const Nodes& exits, Type hint) {
  Nodes values;
  for (const Node* exit : exits) values.push_back(exit->children.front());
  size_t culprit = 0;
  const bool hinted = hint != nullptr && !hint->open && !values.empty() &&
                      std::ranges::all_of(values, [&](const Node* each) { return fits(each, hint); });
  const Type common = hinted ? hint : values.empty() ? types_.unit : commonType(values, culprit);
  if (common == nullptr) {
    function.result =
        fail(exits[culprit]->where, format("this returns {}, but an earlier 'return' gives {}",
                                           nameOf(values[culprit]->type), nameOf(values.front()->type)))
            ->type;
    return;
  }
  function.result = types_.closed(common);
  for (Node* exit : exits) exit->children.front() = coerce(exit->children.front(), function.result);
}

bool Body::requireKeys(const Types& parameters, Location where) {
  const Type opaque = program_.opaquePart(types_.tuple(parameters), false);
  if (opaque != nullptr) {
    fail(where, format("a memory compares its arguments, and a {} cannot be compared", nameOf(opaque)));
  }
  return opaque == nullptr && std::ranges::none_of(parameters, &TypeInfo::faulty);
}

void Body::checkFunction(Function& function, const ast::Item& item) {
  const At at(*this, item.where);
  function.hint = hintOf(item);
  Function* written = &function;
  if (item.has("mem")) {
    written = program_.addFunction(item.name + ".compute", item.where, typesOf(function.parameters),
                                   function.result);
  }
  frames_.push_back({written});
  declareParameters(item.parameters, written->parameters);
  written->body = item.kind == ast::Item::Kind::Extern
                      ? externBody(function, item)
                      : functionBody(*written, *item.body, format("'{}'", item.name));
  if (written != &function && requireKeys(typesOf(function.parameters), item.where) &&
      !function.result->faulty()) {
    function.body = callRemembered(written, function.parameters);
  }
}

Node* Body::externBody(Function& function, const ast::Item& item) {
  Nodes operands = reads(function.parameters);
  const Type result = function.result;
  if (inLibrary(item.where)) return returns(native(item.name.substr(1), result, operands));
  const auto isNumbers = [](Type type) {
    return type->kind == TypeInfo::Array && type->element()->isNumber();
  };
  for (size_t at = 0; at < operands.size(); ++at) {
    const Type type = operands[at]->type;
    if (type->isScalar() || type == types_.string || isNumbers(type) || type->faulty()) continue;
    fail(item.parameters[at]->where, format("a C function cannot take {}", nameOf(type)),
         "it can take int, real, bool, string, [int] and [real]");
  }
  if (!result->isScalar() && !isNumbers(result) && !result->faulty()) {
    return fail(item.type != nullptr ? item.type->where : item.where,
                format("a C function cannot return {}", nameOf(result)),
                "it can return int, real, bool, [int] or [real]");
  }
  if (!isNumbers(result)) return returns(op(Code::Extern, result, operands, 0, item.name));
  if (item.body == nullptr) {
    return fail(item.type->where, "the size of a C function's result must be declared",
                "write, for instance, -> [real] size n");
  }
  Nodes code;
  Variable* size = keep(expect(*item.body, types_.integer, "the size"), code);
  code.push_back(
      when(test(Code::Lt, read(size), integer(0)),
           raise({string(format("the result of {} cannot have the size ", item.name)), read(size)})));
  operands.push_back(generate(size, [&](Variable*) { return make(Kind::Zero, result->element()); }));
  return returns(sequence(code, op(Code::Extern, result, operands, 0, item.name)));
}

void Body::checkModel(Function& function, const ast::Node& block) {
  frames_.push_back({&function});
  modelBlock_ = &block;
  function.body = functionBody(function, block, "the model");
  if (frames_.back().returns.empty()) return;
  program_.lastReturn = frames_.back().returns.back();
  program_.requireReportable(function.result, program_.lastReturn->where, "the model's result");
}

void Body::checkInitializer(Global& global) {
  const ast::Item& item = *global.item;
  const At at(*this, item.where);
  Function& function = *global.initializer;
  frames_.push_back({&function});
  inConstant_ = true;
  Node* result = item.type != nullptr ? expect(*item.body, global.type, format("'{}'", item.name))
                                      : expression(*item.body);
  if (result->type->open) {
    result =
        fail(item.where, format("cannot tell the type of '{}' from {}", item.name, nameOf(result->type)),
             format("write it out, as in let {}: {} = ...", item.name, nameOf(types_.closed(result->type))));
  }
  if (item.type == nullptr) global.type = result->type;
  if (item.kind == ast::Item::Kind::Constant && result->kind == Kind::Constant && result->type->isScalar()) {
    global.literal = result;
  }
  function.result = global.type;
  function.body = returns(result);
}

Node* Body::self(Function& method, Instance& distribution) {
  Node* node = make(Kind::Self, distribution.result,
                    reads(std::span(method.parameters).first(distribution.parameters.size())));
  node->instance = &distribution;
  return node;
}

void Body::checkMethod(Function& function, Instance& distribution, const ast::Item& item) {
  const At at(*this, item.where);
  function.hint = hintOf(item);
  frames_.push_back({&function});
  Variable* itself = declare("self", program_.addVariable({distribution.result, Role::Parameter}));
  declareParameters(distribution.item->parameters, function.parameters);

  const Nodes given = reads(std::span(function.parameters).subspan(distribution.parameters.size()));
  Types declared;
  for (const ast::Node* parameter : item.parameters) declared.push_back(resolve((*parameter)[0]));
  const Type result = item.type != nullptr ? resolve(*item.type) : types_.unit;
  if (!std::ranges::equal(typesOf(given), declared, widens) ||
      (!inLibrary(item.where) && !widens(result, function.result))) {
    fail(item.where, format("the method '{}' must have the type {}", item.name,
                            nameOf(types_.function(typesOf(given), function.result))));
    return;
  }
  Nodes code;
  for (size_t index = 0; index < given.size(); ++index) {
    declare(item.parameters[index]->text, keep(coerce(given[index], declared[index]), code))->role =
        Role::Parameter;
  }
  code.push_back(functionBody(function, *item.body, format("'{}'", item.name)));
  if (itself->used) code.insert(code.begin(), let(itself, self(function, distribution)));
  function.body = statements(code);
}

void Body::writeSubstitute(Function& function, Instance& distribution, const std::string& method,
                           const std::string& complaint) {
  const At at(*this, function.where);
  if (!complaint.empty()) {
    function.body = raise({string(complaint)});
    return;
  }
  Nodes given = reads(std::span(function.parameters).subspan(distribution.parameters.size()));
  given.insert(given.begin(), self(function, distribution));
  Node* result = require(callLibrary("_default_" + method, given), function.result, where_, "the result");
  if (result->type->faulty()) fail(where_, "the default does not apply");
  function.body = returns(result);
}

Node* Body::closureLiteral(Syntax syntax, Type hint) {
  const ast::Nodes& declared = syntax[0].children;
  if (const ast::Node* repeated = firstRepeated(declared)) {
    fail(repeated->where, format("'{}' appears twice in this closure", repeated->text));
  }
  Types parameters;
  for (const ast::Node* parameter : declared) parameters.push_back(resolve((*parameter)[0]));
  const Type result = syntax.children[1] != nullptr ? resolve(syntax[1]) : nullptr;
  Function* function =
      program_.addFunction(frames_.front().function->name + ".closure", where_, parameters, result);
  const Type resultHint = hint != nullptr && hint->kind == TypeInfo::Function ? hint->element() : nullptr;

  const Scope scope(*this);
  frames_.push_back({function});
  declareParameters(declared, function->parameters);
  Nodes linked;
  if (syntax[2].kind == ast::Kind::Block) {
    function->body = functionBody(*function, syntax[2], "this closure", resultHint);
  } else {
    function->body = returns(result != nullptr ? expect(syntax[2], result, "the result")
                                               : expression(syntax[2], resultHint));
    if (result == nullptr) function->result = linked.emplace_back(function->body)->children.front()->type;
  }
  frames_.pop_back();
  Node* node = closure(function);
  node->linked = linked;
  return node;
}

Node* Body::inferLiteral(Syntax syntax, Type hint) {
  Nodes operands;
  Nodes code;
  if (const ast::Node* size = syntax.children[0]) {
    // `auto` is no keyword, so a user's own name hides it.
    const bool sized = size->kind == ast::Kind::Name && size->text == "auto" &&
                       findLocal(size->text) == nullptr && program_.lookup(size->text, size->where).empty();
    operands.push_back(sized ? integer(rt::kAutoParticles)
                             : expect(*size, types_.integer, "the number of particles"));
  }
  Function* function = program_.addFunction(frames_.front().function->name + ".infer", where_, {}, nullptr);
  frames_.push_back({function});
  Node* body = functionBody(*function, syntax[1], "the body of 'infer'",
                            hint != nullptr && hint->kind == TypeInfo::Dist ? hint->element() : nullptr);
  const Nodes exits = frames_.back().returns;
  frames_.pop_back();
  if (function->result->faulty()) return faulty();

  const Type values = types_.array(function->result);
  for (Node* exit : exits) exit->children = {make(Kind::Array, values, exit->children)};
  function->body = body->stops ? body : statements({body, returns(make(Kind::Array, values, {nothing()}))});
  function->result = values;
  Node* runs = op(operands.empty() ? Code::InferExact : Code::InferSmc,
                  types_.tuple({values, types_.array(types_.real), types_.real}), operands);
  runs->function = function;
  Variable* kept = keep(runs, code);
  return sequence(
      code, callLibrary("_posterior", {field(read(kept), 0), field(read(kept), 1), field(read(kept), 2)}));
}

// A named function as a value is a closure that calls it.
Node* Body::functionValue(Syntax name, Type hint) {
  const Items items = program_.callables(name.text, name.where);
  if (hint != nullptr && hint->faulty()) return faulty();
  const bool plain =
      items.size() == 1 && !isBuiltIn(name) && program_.ownerOf(items[0])->typeParameters.empty();
  const bool hinted =
      hint != nullptr && hint->kind == TypeInfo::Function && !types_.tuple(hint->parameters())->open;
  Types parameters = hinted ? hint->parameters() : Types();
  if (plain) {
    const Types& own = program_.instance(items[0], {}).parameters;
    if (!hinted || !std::ranges::equal(parameters, own, widens)) parameters = own;
  } else if (!hinted) {
    return fail(name.where,
                format("'{}' is a function with several forms, and nothing here picks one", name.text),
                format("call it, or wrap it in a closure: fn(x: real) => {}(x)", name.text));
  }
  Function* function = program_.addFunction(name.text + ".closure", where_, parameters, nullptr);
  frames_.push_back({function});
  function->body = returns(callNamed(name, reads(function->parameters), {}));
  frames_.pop_back();
  function->result = function->body->children.front()->type;
  Node* node = closure(function);
  node->linked = {function->body};
  return node;
}

}  // namespace shoal::frontend
