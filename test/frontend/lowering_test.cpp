// The syntax tree, the schema, and the conventions of the IR on which the passes rely.
#include "test/frontend/compile.h"

namespace shoal::test {
namespace {

using ir::Code;

std::vector<const ir::Op*> opsOf(const ir::Function* function, Code code) {
  std::vector<const ir::Op*> found;
  ir::walk(function->body, [&](const ir::Op* op) {
    if (op->code == code) found.push_back(op);
  });
  return found;
}

size_t countIn(const ir::Module& module, Code code) {
  size_t count = 0;
  for (const ir::Function* function : module.functions) count += opsOf(function, code).size();
  return count;
}

std::string methodsOf(const ir::Module& module, std::string_view name) {
  std::string methods;
  for (const ir::Type sum : module.sums()) {
    for (const ir::Case& each : sum->cases) {
      for (const auto& [method, function] : each.methods) methods += each.name == name ? method + " " : "";
    }
  }
  return methods;
}

TEST(Syntax, GroupsOperators) {
  EXPECT_EQ(checked("let x = none ?? none ?? 1 - 2 - -3^4 * 5; model { }")->printAst(),
            "(let x (binary ?\? none (binary ?\? none (binary - (binary - 1 2) (binary * (unary - (binary ^ "
            "3 4)) 5)))))\n"
            "(model\n  (block))\n");
}

TEST(Syntax, CountsColumnsInCodePointsAfterAByteOrderMark) {
  const auto faults = faultsOf("\xEF\xBB\xBFmodel { let λ = μ;\r\n  let σ = 1 + true;\r\n}\r\n");
  ASSERT_EQ(faults.size(), 2U);
  EXPECT_EQ(faults[0].where, (Location{0, 1, 17}));
  EXPECT_EQ(faults[1].where, (Location{0, 2, 13}));
}

TEST(Syntax, PlacesBadUtf8) {
  for (const std::string bad : {"\xE9 ", "\xC0\x80", "\xED\xA0\x80", "\xF4\x90\x80\x80", "\xE2\x82"}) {
    const auto faults = faultsOf("model { }\n// é" + bad);
    ASSERT_EQ(faults.size(), 1U);
    EXPECT_EQ(faults[0].where, (Location{0, 2, 5}));
  }
}

TEST(Schema, KeepsTheWrittenOrderOverSortedLeaves) {
  const auto module = lowered(R"(
    type Side = Up | Down;
    data first: { a: int, z: real? };
    data second: [Side] = [Up];
    model {
      track side = Down;
      passert true, 0.5, 0.9;
      return { z: first.z, a: 1 };
    })");
  const Schema& schema = module->schema;
  const Schema::Type& result = schema.types[schema.result];
  EXPECT_EQ(result.fields[0].name, "z");
  EXPECT_EQ(result.fields[0].firstLeaf, 1U);
  EXPECT_EQ(schema.types[schema.inputs[0].type].fields[0].name, "a");
  EXPECT_EQ(schema.inputs[1].firstGlobal, 4U);
  EXPECT_TRUE(schema.inputs[1].hasDefault);
  EXPECT_EQ(schema.types[schema.tracks.at(0).type].kind, Schema::Kind::Enum);
  EXPECT_EQ(schema.returned.line, 8U);
  EXPECT_EQ(module->model->results.size(), 3U + 4U);
}

TEST(Lowering, MarksOnlyTheDrawsThatCanBeParameters) {
  const auto module = lowered(R"(model {
    let a ~ Normal(0, 1);
    var b ~ Normal(0, 1);
    if b > 0 { let c ~ Normal(0, 1); }
    let d ~ Normal(0, 1) via Normal(0, 2);
  })");
  std::string draws;
  for (const ir::Op* op : opsOf(module->model, Code::Sample)) draws += op->text + std::to_string(op->integer);
  EXPECT_EQ(draws, "a1b0c0d2");
  EXPECT_EQ(opsOf(module->model, Code::Weigh).at(0)->integer, 1);
}

TEST(Lowering, CarriesOnlyWhatALoopAssigns) {
  const auto module =
      lowered("model { var a = 0; var b = 0.0; for i in 0..3 { var c = a; c += 1; b += c; } }");
  EXPECT_EQ(ir::typesOf(opsOf(module->model, Code::Loop).at(0)->results), ir::Types{module->realType()});
}

TEST(Lowering, TakesAnInnerArrayOutToChangeIt) {
  const auto module = lowered("model { var m = [[1]]; m[0][0] += 1; }");
  EXPECT_EQ(opsOf(module->model, Code::Take).size(), 1U);
  EXPECT_EQ(opsOf(module->model, Code::Store).size(), 2U);
}

TEST(Lowering, GivesMethodsOnDemand) {
  const std::string draws = "model { let b ~ Bernoulli(0.5); observe 1 ~ Normal(mean(Exponential(1)), 1); }";
  EXPECT_EQ(methodsOf(*lowered(draws), "Bernoulli"), "logpdf sample ");
  EXPECT_TRUE(methodsOf(*lowered(draws, true), "Bernoulli").starts_with("enumerate "));
  EXPECT_EQ(methodsOf(*lowered(draws), "Normal"), "logpdf mean ");
}

TEST(Lowering, PlacesOnlyTheUsersOperations) {
  const auto module = lowered("fn unused() { }\nmodel { return exp(1); }");
  EXPECT_EQ(opsOf(module->model, Code::Call).at(0)->where, (Location{0, 2, 16}));
  for (const ir::Function* function : module->functions) {
    EXPECT_NE(function->name, "unused");
    for (const ir::Op* op : opsOf(function, Code::Exp)) EXPECT_FALSE(op->where);
  }
}

TEST(Lowering, CallsOutwardOnlyIfThereIsAnInfer) {
  const std::string memory = "mem fn f(k: int) -> int { return k; }";
  EXPECT_EQ(countIn(*lowered(memory + "model { return f(1); }"), Code::CallOuter), 0U);
  EXPECT_EQ(countIn(*lowered(memory + "model { return sample(infer { return f(1); }); }"), Code::CallOuter),
            1U);
}

TEST(Lowering, PassesAnExternItsResultLast) {
  const auto module =
      lowered("extern fn draw(code: [int], n: int) -> [real] size n * n; model { return draw([1], 2); }");
  const ir::Op* call = opsOf(opsOf(module->model, Code::Call).at(0)->callee, Code::Extern).at(0);
  ASSERT_EQ(call->operands.size(), 3U);
  EXPECT_EQ(call->operands.back()->type, call->result()->type);
}

}  // namespace
}  // namespace shoal::test
