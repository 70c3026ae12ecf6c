#include "passes/lazy/interleave.h"

#include "passes/loops/threading.h"

namespace shoal::passes {

using namespace ir;

namespace {

constexpr int64_t kLongestLead = 4;  // iterations of the consumer that come before the producer's first

}  // namespace

// Points the readers at the producer's variables, whose first values `start` gives, and returns their last.
Values Interleaving::redirect(const std::function<Values(Builder&)>& start, bool presized,
                              const Supply& supply) const {
  Region prologue;
  Builder before(module, prologue, producer.loop->where);
  std::unordered_map<const Value*, Value*> lengths;
  for (Value* result : producer.loop->results) {
    const Producer::Stream* stream = producer.streamOf(result);
    if (!stream) continue;
    Value* initial = producer.loop->operands[stream->argument];
    const Affine growth = indexes.lengthOf(result) - indexes.lengthOf(initial);
    lengths[result] = before.apply(Code::WrapAdd, {before.value(Code::Length, {initial}, module.intType()),
                                                   indexes.emit(before, growth)});
  }
  std::unordered_map<const Op*, std::vector<const Demand*>> anchored;
  for (const Demand& demand : demands.list) anchored[demand.anchor].push_back(&demand);

  // An error must name the length that the array will have.
  std::unordered_set<const Op*> checked;
  walk(readers, [&](const Op* op) {
    const Producer::Stream* stream = op->code == Code::Load ? producer.streamOf(op->operands[0]) : nullptr;
    if (stream && stream->grows && !presized &&
        !indexes.isInRange(indexes.of(op->operands[1]), indexes.lengthOf(op->operands[0])))
      checked.insert(op);
  });

  const auto visit = [&](Builder& out, Op* op, Values& variables) {
    if (const auto found = anchored.find(op); found != anchored.end()) {
      Builder steps(module, out.region(), producer.loop->where);
      for (const Demand* demand : found->second) variables = supply(steps, *demand, std::move(variables));
    }
    const Producer::Stream* stream = op->operands.empty() ? nullptr : producer.streamOf(op->operands[0]);
    if (!stream) return true;
    Value* length = lengths.at(op->operands[0]);
    if (op->code == Code::Length) {
      op->code = Code::WrapAdd;
      op->operands = {length, out.integer(0)};
      return true;
    }
    if (checked.contains(op)) out.checkIndex(op->operands[1], length);
    op->operands[0] = variables[stream->variable];
    return true;
  };
  Values last = threadVariables(
      module, readers, start(before), [&](const Op* op) { return anchored.contains(op); }, visit);
  readers.ops.insert(readers.ops.begin(), prologue.ops.begin(), prologue.ops.end());
  return last;
}

bool Interleaving::inStep() const {
  Op* consumer = readers.ops.back();
  const std::optional<CountedLoop> range = asRange(*consumer);
  const std::optional<std::vector<size_t>> results = producer.resultVariables();
  if (!range || !results || demands.list.size() != 1 || exitsTo(consumer).size() != 1) return false;
  const Demand& demand = demands.list[0];
  Value* counter = consumer->regions[0].arguments[range->counter];
  if (demand.depth != 1 || indexes.coefficient(demand.distance, counter) != demand.stride) return false;
  const Affine from = indexes.of(range->from);
  const Affine start = indexes.of(producer.range.from);
  const std::optional<int64_t> first =
      (indexes.at(demand.distance, counter, from) - start * demand.stride).asConstant();
  if (!first || *first >= demand.stride) return false;
  const int64_t lead = (demand.stride - 1 - *first) / demand.stride;
  if (lead > kLongestLead ||
      indexes.positive(indexes.of(range->bound) - from - lead) != indexes.trips(producer.range))
    return false;

  const auto supply = [&](Builder& out, const Demand&, const Values& variables) {
    const auto step = [&](Builder& in) {
      return producer.step(in, indexes.emit(in, indexes.of(counter) - from - lead + start), variables);
    };
    if (lead == 0) return step(out);
    return emitWhen(out, out.apply(Code::Le, {indexes.emit(out, from + lead), counter}), variables, step);
  };
  const Values last = redirect([&](Builder&) { return producer.initial(); }, false, supply);
  for (size_t i = 0; i < results->size(); ++i) {
    Value* result = producer.loop->results[i];
    consumer->results[positionOf(consumer->results, last[(*results)[i]])] = result;
    result->def = consumer;
  }
  return true;
}

void Interleaving::onDemand() const {
  const auto start = [&](Builder&) {
    Values variables = producer.initial();
    variables.push_back(producer.range.from);
    return variables;
  };
  const auto supply = [&](Builder& out, const Demand& demand, Values variables) {
    Value* next = variables.back();
    variables.pop_back();
    Value* needed = indexes.emit(out, demand.distance + demand.stride);
    if (demand.stride != 1) needed = out.apply(Code::FloorDiv, {needed, out.integer(demand.stride)});
    return producer.steps(out, next,
                          out.apply(Code::Min, {needed, indexes.emit(out, indexes.of(producer.range.bound))}),
                          variables);
  };
  const Values last = redirect(start, false, supply);
  readers.ops.push_back(producer.resume(last.back(), {last.begin(), last.end() - 1}));
}

void Interleaving::onFirstRead() const {
  const Affine from = indexes.of(producer.range.from);
  Value* trips = nullptr;
  // The last variable says which iterations have run.
  const auto start = [&](Builder& out) {
    Values variables = producer.initial();
    trips = indexes.emit(out, indexes.trips(producer.range));
    const auto pad = [&](Value* array) {
      return emitRange(out, out.integer(0), trips, {array},
                       [&](Builder& body, Value*, Values operands) {
                         for (const Type type : array->type->element)
                           operands.push_back(placeholder(body, type));
                         return Values{body.value(Code::Push, operands, array->type)};
                       })
          ->result();
    };
    for (const Value* result : producer.loop->results)
      if (const Producer::Stream* stream = producer.streamOf(result); stream->grows)
        variables[stream->variable] = pad(variables[stream->variable]);
    variables.push_back(pad(out.value(Code::Reserve, {trips}, module.arrayOf({module.boolType()}))));
    return variables;
  };
  const auto ensure = [&](Builder& out, Value* trip, const Values& variables) {
    Value* done = variables.back();
    Value* fresh = out.apply(Code::Not, {out.value(Code::Load, {done, trip}, module.boolType())});
    return emitWhen(out, fresh, variables, [&](Builder& arm) {
      Value* index = arm.apply(Code::WrapAdd, {trip, indexes.emit(arm, from)});
      Values next = producer.step(arm, index, {variables.begin(), variables.end() - 1}, true);
      next.push_back(arm.value(Code::Store, {done, trip, arm.boolean(true)}, done->type));
      return next;
    });
  };
  const Values last = redirect(start, true, [&](Builder& out, const Demand& demand, const Values& variables) {
    Value* trip = indexes.emit(out, demand.distance - from);
    return emitWhen(out, isBetween(out, trip, out.integer(0), trips), variables,
                    [&](Builder& arm) { return ensure(arm, trip, variables); });
  });
  Builder after(module, readers, producer.loop->where);
  Op* rest = emitRange(after, after.integer(0), trips, last, ensure);
  const std::vector<size_t> results = producer.resultVariables().value_or(std::vector<size_t>{});
  for (size_t i = 0; i < results.size(); ++i)
    (rest->results[results[i]] = producer.loop->results[i])->def = rest;
}

}  // namespace shoal::passes
