#include "passes/lazy/producer.h"

#include <cstdlib>

#include "ir/clone.h"
#include "passes/loops/threading.h"

namespace shoal::passes {

using namespace ir;

std::optional<Producer> Producer::from(Indexes& indexes, Op* loop) {
  const std::optional<CountedLoop> range = asRange(*loop);
  if (!range || exitsTo(loop).size() != 1) return std::nullopt;
  Producer producer(indexes, loop, *range);
  for (size_t i = 0; i < loop->results.size(); ++i) {
    Value* result = loop->results[i];
    const size_t argument = positionOf(loop->regions[0].arguments, producer.leaving()[i]);
    const std::optional<Written> written =
        argument < loop->operands.size() ? indexes.written(loop, argument) : std::nullopt;
    if (!written || std::ranges::count(indexes.mentionedIn(indexes.lengthOf(result)), result) != 0) continue;
    const bool grows = indexes.updates(loop, argument).value_or(Updates{}).pushes != 0;
    producer.streams_[result] = {argument, argument - (argument > range->counter ? 1 : 0), *written, grows};
  }
  return producer.streams_.empty() ? std::nullopt : std::optional(std::move(producer));
}

const Producer::Stream* Producer::streamOf(const Value* result) const {
  const auto found = streams_.find(result);
  return found == streams_.end() ? nullptr : &found->second;
}

Values Producer::withoutCounter(Values arguments) const {
  arguments.erase(arguments.begin() + ptrdiff_t(range.counter));
  return arguments;
}

Values Producer::withCounter(Value* index, Values variables) const {
  variables.insert(variables.begin() + ptrdiff_t(range.counter), index);
  return variables;
}

std::optional<std::vector<size_t>> Producer::resultVariables() const {
  const Values variables = withoutCounter(loop->regions[0].arguments);
  std::vector<size_t> positions;
  for (const Value* value : leaving()) {
    const size_t position = positionOf(variables, value);
    if (position == variables.size() || std::ranges::count(positions, position) != 0) return std::nullopt;
    positions.push_back(position);
  }
  return positions;
}

bool Producer::isIndependent() const {
  const auto keepsToItsElement = [&](const auto& entry) {
    const Stream& stream = entry.second;
    const std::optional<Updates>& updates = indexes_->updates(loop, stream.argument);
    return updates && !updates->opening.branch && stream.written.single &&
           std::abs(stream.written.stride) == 1 && isOnlyRead(*loop, *updates, [&](const Op& read) {
             return read.code == Code::Load ? indexes_->of(read.operands[1]) == stream.written.first
                                            : !stream.grows;
           });
  };
  return resultVariables() && streams_.size() + 1 == loop->operands.size() &&
         std::ranges::all_of(streams_, keepsToItsElement);
}

Values Producer::step(Builder& out, Value* index, Values variables, bool presized) const {
  const Region& body = loop->regions[0];
  Cloner copies(out.module);
  copies.map(body.arguments, withCounter(index, std::move(variables)));
  std::vector<Value*> places(loop->operands.size());
  for (const Value* result : loop->results) {
    const Stream* stream = streamOf(result);
    if (presized && stream && stream->grows)
      places[stream->argument] = out.apply(
          Code::WrapAdd, {index, indexes_->emit(out, indexes_->at(stream->written.first, counter(), {}))});
  }
  for (const Op* op : body.ops)
    if (op != range.test && op != body.ops.back()) out.region().ops.push_back(copies.clone(*op));
  for (size_t argument = 0; argument < places.size(); ++argument) {
    const std::optional<Updates>& updates = indexes_->updates(loop, argument);
    if (!places[argument] || !updates) continue;
    walk(body, [&](const Op* op) {
      if (op->code != Code::Push || !updates->versions.contains(op->result())) return;
      Op* push = copies[op->result()]->def;
      push->code = Code::Store;
      push->operands.insert(push->operands.begin() + 1, places[argument]);
    });
  }
  return withoutCounter(copies[body.ops.back()->operands]);
}

Values Producer::steps(Builder& out, Value* index, Value* bound, const Values& variables) const {
  return emitRange(
             out, index, bound, variables,
             [&](Builder& body, Value* at, Values current) { return step(body, at, std::move(current)); })
      ->results;
}

Op* Producer::resume(Value* index, Values variables) const {
  loop->operands = withCounter(index, std::move(variables));
  return loop;
}

}  // namespace shoal::passes
