// Hand-written stand-ins for compiled code: kernels and host functions against rt/abi.h.
#pragma once

#include <gtest/gtest.h>

#include <cmath>
#include <functional>
#include <numbers>
#include <string_view>
#include <vector>

#include "rt/heap/heap.h"
#include "rt/inference.h"
#include "rt/population/particle.h"

namespace shoal::rt::test {

inline Word integer(int64_t value) { return {.integer = value}; }
inline Word real(double value) { return {.real = value}; }
inline Word reference(const Handle& handle) { return {.object = handle.get()}; }
inline Word give(Handle& handle) { return {.object = handle.take()}; }
inline int64_t line(uint32_t number) { return Location{0, number, 1}.packed(); }

inline double uniform(Lane* lane) { return (double(mix(lane->random += kDrawStride) >> 11) + 0.5) * 0x1p-53; }

inline double normal(Lane* lane) {
  const double radius = std::sqrt(-2 * std::log(uniform(lane)));
  return radius * std::cos(2 * std::numbers::pi * uniform(lane));
}

inline void kill(Lane* lane, int64_t site) {
  lane->logWeight = kDead;
  lane->death = std::max(lane->death, site);
}

// What a kernel's body sees of one particle. Inputs and outputs are numbered together.
struct Slot {
  Lane* lane;
  const Word* arguments;

  Word scalar(int index) const { return arguments[index + 1]; }
  Word& operator[](int index) const { return arguments[index + 1].words[lane->slot]; }
};

constexpr uint32_t kObserves = Kernel::kWeighs | Kernel::kCallsForCheckpoint;

// `signature` has a letter for each input, in the order of Argument: Scalar, Reference, Numbers, Objects, or
// T to take them. After '>' it has one for the output, if there is one.
template <class Body>
Handle launch(Lane* host, std::string_view signature, uint32_t flags, std::vector<Word> words,
              Body /*body*/) {
  static const std::vector<Argument> kKinds = [&] {
    std::vector<Argument> kinds;
    for (const char letter : signature)
      if (letter != '>') kinds.push_back(Argument(std::string_view("SRNOT").find(letter)));
    return kinds;
  }();
  const auto run = [](Lane* lane, const Word* arguments, int64_t begin, int64_t end) {
    for (int64_t slot = begin; slot < end; ++slot) {
      if (lane->logWeights[slot] == kDead) continue;
      lane->slot = slot;
      lane->random = arguments[0].integer + slot * kSlotStride;
      lane->logWeight = lane->logWeights[slot];
      Body{}(Slot{lane, arguments});
      lane->logWeights[slot] = lane->logWeight;
    }
  };
  static const Kernel kKernel{run, kKinds.data(), uint32_t(words.size()),
                              uint32_t(kKinds.size() - words.size()), flags};
  words.emplace_back();
  shoal_launch(host, &kKernel, words.data());
  return Handle(words.back().object);
}

inline Handle splat(Lane* host, Word value) { return Handle(shoal_column_splat(host, value, false)); }
inline Array* takeArray(Handle& handle) { return static_cast<Array*>(handle.take()); }
inline Column* columnOf(const Handle& handle) { return static_cast<Column*>(handle.get()); }

// A model whose entry is a C++ function, and whose results are all reals as far as its schema says.
class HandModel : public Model {
 public:
  using Body = std::function<void(Lane* lane, Word* results)>;

  HandModel(uint32_t results, Body body, std::vector<Argument> variables = {})
      : body_(std::move(body)), variables_(std::move(variables)) {
    schema_.types = {{.kind = Schema::Kind::Real}};
    program_ = {[](Lane*, const Word*, Word*) {},
                [](Lane* lane, const Word*, Word* words) { running->body_(lane, words); },
                nullptr,
                variables_.data(),
                uint32_t(variables_.size()),
                results};
  }

  const Schema& schema() const override { return schema_; }
  const Program& program(const Variant& /*variant*/) override { return program_; }

  Outcome run(const Settings& settings, const Observers& observers = {}) {
    running = this;
    return infer(*this, {}, settings, observers);
  }

  Diagnostic failure(const Settings& settings) {
    try {
      run(settings);
    } catch (const Error& error) {
      return error.diagnostics.front();
    }
    ADD_FAILURE() << "the run raised nothing";
    return {};
  }

 private:
  static inline HandModel* running = nullptr;
  Body body_;
  std::vector<Argument> variables_;
  Schema schema_;
  Program program_{};
};

// One word for each draw.
inline std::vector<int64_t> expanded(const Leaf& leaf) {
  std::vector<int64_t> words;
  for (size_t run = 0; run < leaf.values.size(); ++run)
    words.resize(leaf.starts ? (*leaf.starts)[run + 1] : run + 1, leaf.values[run].integer);
  return words;
}

inline double meanOf(const Draws& draws, size_t leaf) {
  const std::vector<int64_t> words = expanded(draws.leaves[leaf]);
  double mean = 0;
  for (size_t i = 0; i < words.size(); ++i)
    if (draws.weights[i] > 0) mean += draws.weights[i] * integer(words[i]).real;
  return mean;
}

inline bool mentions(const Diagnostic& diagnostic, std::string_view text) {
  return diagnostic.message.find(text) != std::string::npos;
}

// A test that fails if it leaves an object behind.
class LeakChecked : public testing::Test {
  void TearDown() override { EXPECT_EQ(liveObjects(), before_); }
  int64_t before_ = liveObjects();
};

}  // namespace shoal::rt::test
