// Runs hand-written IR through the JIT and the engine, at width 1 and on each instruction set.
#pragma once

#include <gtest/gtest.h>

#include <bit>
#include <string>
#include <vector>

#include "codegen/codegen.h"
#include "ir/text.h"
#include "ir/verify.h"
#include "rt/heap/heap.h"
#include "rt/inference.h"
#include "support/format.h"

namespace shoal::codegen::test {

inline const Target kScalar{"native", false};

// Width 1 first.
inline std::vector<Target> targets() {
  std::vector<Target> all{kScalar, {.haste = Haste::Everywhere}};
  for (const char* cpu : {"x86-64", "x86-64-v2", "x86-64-v3", "x86-64-v4"})
    if (canRun(cpu)) all.push_back({.cpu = cpu, .haste = Haste::Nowhere});
  return all;
}

inline std::string nameOf(const Target& target) { return target.vectorize ? target.cpu : "width 1"; }

// Adds an `init` that does nothing, unless there is one.
inline std::unique_ptr<ir::Module> parse(std::string text) {
  if (text.find("init @") == std::string::npos) text += "\ninit @init\nfunc @init() -> () {\nreturn\n}\n";
  std::unique_ptr<ir::Module> module = ir::parse(text);
  ir::verify(*module);
  return module;
}

// A model that launches the kernel @k, which has these results. `prelude` defines its arguments.
inline std::string launching(const std::vector<std::string>& types, const std::string& prelude = {},
                             const std::string& arguments = {}) {
  std::string results, definitions, names;
  for (size_t i = 0; i < types.size(); ++i) {
    const char* comma = i == 0 ? "" : ", ";
    results += format("{}varying {}", comma, types[i]);
    definitions += format("{}%r{}: varying {}", comma, i, types[i]);
    names += format("{}%r{}", comma, i);
  }
  return format("model @main\nfunc @main() -> ({}) host {{\n{}\n{} {} launch @k {}\nreturn {}\n}}\n", results,
                prelude, definitions, types.empty() ? "" : "=", arguments, names);
}

struct Sample {
  std::vector<std::vector<int64_t>> leaves;  // of the living particles
  std::vector<double> weights;               // of all
  double logEvidence = 0;

  double real(size_t leaf, size_t particle) const { return std::bit_cast<double>(leaves[leaf][particle]); }
  size_t size() const { return leaves.front().size(); }
  bool operator==(const Sample&) const = default;
};

class Compiled : public rt::Model {
 public:
  Compiled(const std::string& text, const Target& target) : program_(jit_.compile(*parse(text), target)) {
    schema_.types = {{.kind = Schema::Kind::Real}};
  }

  const Schema& schema() const override { return schema_; }
  const rt::Program& program(const Variant& /*variant*/) override { return program_; }

  Sample sample(int64_t particles) {
    const rt::Outcome outcome = rt::infer(*this, {}, {.method = rt::Method::Smc, .particles = particles}, {});
    const rt::Draws& draws = outcome.sweeps.front();
    Sample sample{{}, draws.weights, draws.logEvidence};
    for (const rt::Leaf& leaf : draws.leaves) {
      std::vector<int64_t>& words = sample.leaves.emplace_back();
      for (size_t draw = 0, run = 0; draw < draws.weights.size(); ++draw) {
        while (leaf.starts && (*leaf.starts)[run + 1] <= draw) ++run;
        if (draws.weights[draw] > 0) words.push_back(leaf.values[leaf.starts ? run : draw].integer);
      }
    }
    return sample;
  }

 private:
  Jit jit_;
  const rt::Program& program_;
  Schema schema_;
};

// The sample, which must be the same to the bit on every target, and leave no object behind.
inline Sample sampleEverywhere(const std::string& text, int64_t particles = 203) {
  const int64_t objects = rt::liveObjects();
  Sample reference;
  for (const Target& target : targets()) {
    const Sample sample = Compiled(text, target).sample(particles);
    if (!target.vectorize) reference = sample;
    EXPECT_TRUE(sample == reference) << nameOf(target) << " differs from width 1 on\n" << text;
    EXPECT_EQ(rt::liveObjects(), objects) << nameOf(target);
  }
  return reference;
}

inline void expectFault(const std::string& text, uint32_t line, const std::string& message) {
  for (const Target& target : targets()) {
    SCOPED_TRACE(nameOf(target));
    try {
      Compiled(text, target).sample(203);
      ADD_FAILURE() << "nothing was raised by\n" << text;
    } catch (const Error& error) {
      EXPECT_EQ(error.what(), message);
      EXPECT_EQ(error.diagnostics.front().where.line, line);
    }
  }
}

}  // namespace shoal::codegen::test
