// Stages (passes/regroup.h): their queues, their frames, and the loop that runs them.
#include "codegen/stages.h"

#include "codegen/emitter.h"
#include "ir/stages.h"

namespace shoal::codegen {

using ir::Code;
using llvm::CmpInst;

Stages::Stages(const ir::Function& kernel) : kernel(kernel), functions(ir::stagesOf(kernel)) {
  size = llvm::alignTo(functions.size(), rt::kMaxWidth);
  const auto measure = [&](const ir::Op* op) {
    if (op->code == Code::Save) frameSize = std::max(frameSize, op->integer + op->operands.size() - 1);
  };
  ir::walk(kernel.body, measure);
  for (const ir::Function* stage : functions) {
    ir::walk(stage->body, measure);
    queues.push_back(size);
    size += kRow * (2 + llvm::count_if(stage->parameters(), [](const ir::Value* value) {
                      return value->shape == ir::Shape::Varying;
                    }));
  }
  frames = size + frameSize;
  size = frames + frameSize * rt::kLargestBlock * ir::kMostFrames;
}

size_t Stages::numberOf(const ir::Function* stage) const {
  return llvm::find(functions, stage) - functions.begin();
}

void Emitter::openQueues() {
  checkStack(stages_->size * sizeof(rt::Word));
  llvm::AllocaInst* memory = out_.CreateAlloca(out_.integer, out_.getInt64(stages_->size));
  memory->setAlignment(llvm::Align(64));
  queues_ = memory;
  for (size_t stage = 0; stage < stages_->functions.size(); ++stage)
    out_.store(out_.getInt64(0), out_.word(queues_, stage), Memory::Stack);
}

void Emitter::runStages() {
  llvm::Function* kernel = out_.function();
  llvm::BasicBlock* round = out_.newBlock();
  out_.CreateBr(round);
  out_.SetInsertPoint(round);
  poll();
  Reg ran = out_.getFalse();
  for (const ir::Function* stage : stages_->functions)
    ran = out_.CreateOr(ran, out_.CreateCall(unit_.stage(*stage, stages_),
                                             {lane_, kernel->getArg(1), kernel->getArg(2), queues_}));
  llvm::BasicBlock* done = out_.newBlock();
  out_.CreateCondBr(ran, round, done);
  out_.SetInsertPoint(done);
}

// Runs the particles that are in the stage's queue, and says whether there were any.
void Emitter::emitStage() {
  queues_ = out_.function()->getArg(3);
  const Regs inputs = kernelArguments(stages_->kernel);
  auto parameter = source_.parameters().begin();
  for (size_t i = 0; i < inputs.size(); ++i)
    if (stages_->kernel.parameters()[i]->shape != ir::Shape::Varying) define(*parameter++, inputs[i]);
  Reg weights = laneField(offsetof(rt::Lane, logWeights), out_.pointer);
  const size_t number = stages_->numberOf(&source_);
  Reg end = out_.load(out_.integer, out_.word(queues_, number), Memory::Stack);
  Reg half = out_.getInt64(Stages::kHalf);
  Reg begin = out_.CreateSelect(out_.CreateICmpULT(end, half), out_.getInt64(0), half);
  out_.store(out_.CreateSub(half, begin), out_.word(queues_, number), Memory::Stack);

  forEachGang(begin, end, [&](Reg position, llvm::BasicBlock* /*skip*/) {
    Reg row = out_.word(out_.word(queues_, stages_->queues[number]), position);
    const auto take = [&](llvm::Type* element) {
      return gang_.loadWords(element, std::exchange(row, out_.word(row, Stages::kRow)), Memory::Stack);
    };
    Reg lanes = gang_.compare(CmpInst::ICMP_SLT, gang_.laneNumbers(), out_.CreateSub(end, position));
    gang_.setMask(lanes);
    gang_.setFirstSlot(take(out_.integer));
    out_.CreateStore(take(out_.integer), state_.stream);
    for (; parameter != source_.parameters().end(); ++parameter)
      define(*parameter, take(elementOf(*parameter)));
    if ((touches_ & kWeight) != 0) out_.CreateStore(gang_.loadColumn(out_.real, weights), state_.weight);
    emitRegion(source_.body);

    out_.SetInsertPoint(finish_);
    gang_.setMask(lanes);
    if ((touches_ & kAddsWeight) != 0) gang_.storeColumn({weight(), out_.real}, weights);
  });
  out_.CreateRet(out_.CreateICmpNE(begin, end));
}

void Emitter::handOver(const ir::Op& op, const Regs& in) {
  Items items{{gang_.slots(), out_.integer},
              {out_.CreateLoad(gang_.type(out_.integer), state_.stream), out_.integer}};
  for (size_t i = 0; i < in.size(); ++i) items.push_back({in[i], elementOf(op.operands[i])});
  const size_t number = stages_->numberOf(op.callee);
  Reg end = out_.load(out_.integer, out_.word(queues_, number), Memory::Stack);
  Reg count =
      gang_.compress(items, out_.word(out_.word(queues_, stages_->queues[number]), end), Stages::kRow);
  out_.store(out_.CreateAdd(end, count), out_.word(queues_, number), Memory::Stack);
  out_.CreateBr(whenNoneActive());
}

Regs Emitter::frameWords(const ir::Op& op, const Regs& in) {
  Reg rows = gang_.spread(out_.CreateMul(in[0], Writer::like(in[0], rt::kLargestBlock)));
  Reg index = out_.CreateAdd(rows, out_.CreateSub(gang_.slots(), gang_.spread(out_.function()->getArg(2))));
  index = gang_.blend(index, out_.getInt64(-1));
  Reg frames = out_.CreateMul(index, Writer::like(index, int64_t(stages_->frameSize)));
  Reg base = out_.word(queues_, stages_->frames + op.integer);
  Items items;
  for (size_t i = 1; i < in.size(); ++i) items.push_back({in[i], elementOf(op.operands[i])});
  for (const ir::Value* result : op.results) items.push_back({nullptr, elementOf(result)});
  if (op.code == Code::Restore) return gang_.loadRecords(items, base, frames);
  gang_.storeRecords(items, base, frames);
  return {};
}

}  // namespace shoal::codegen
