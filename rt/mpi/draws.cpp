#include "rt/mpi/draws.h"

#include <unordered_map>
#include <unordered_set>

#include "rt/bytes.h"
#include "rt/heap/references.h"
#include "rt/population/holdings.h"

// A pointer travels as the sender's address, which the receiver takes as a name.
namespace shoal::rt {
namespace {

using bytes::transfer;
using Starts = std::shared_ptr<const std::vector<uint32_t>>;

// Calls `visit` on the place of each reference.
template <class Visit>
void forEachRoot(const Schema& schema, std::span<Draws> sweeps, Visit visit) {
  const std::vector<bool> isReference = schema.leaves(schema.result);
  for (Draws& draws : sweeps)
    for (size_t leaf = 0; leaf < std::min(isReference.size(), draws.leaves.size()); ++leaf)
      if (isReference[leaf])
        for (Word& word : draws.leaves[leaf].values) visit(word.object);
}

// What follows the header of a sum, a node or an array.
std::span<Word> wordsOf(Object* object) {
  if (object->kind != ObjectKind::Array) return {fieldsOf(object), object->words};
  auto* array = static_cast<Array*>(object);
  return {inlineWords(array), size_t{array->used} * array->words};
}

class Sender : public bytes::Out {
 public:
  static void special(std::shared_ptr<void>& /*owner*/) {}
  void special(Starts& starts) {
    const auto* address = starts.get();
    transfer(*this, address);
    if (address && sent_.insert(address).second) transfer(*this, *starts);
  }

  // Each object follows all that it refers to.
  void send(Object* root) {
    for (open_.emplace_back(root, false); !open_.empty();) {
      const auto [object, isReady] = open_.back();
      open_.pop_back();
      if (isReady) {
        sendOne(object);
      } else if (object && sent_.insert(object).second) {
        open_.emplace_back(object, true);
        forEachReference(object, [&](Object* child) { open_.emplace_back(child, false); });
      }
    }
  }

 private:
  void sendOne(Object* object) {
    transfer(*this, object);
    copy(object, sizeof(Object));
    if (object->kind == ObjectKind::String) return copy(textOf(object).data(), object->size);
    if (object->kind == ObjectKind::Array) {
      auto* array = static_cast<Array*>(object);
      transfer(*this, array->start);
      transfer(*this, array->used);
      transfer(*this, array->rest);
    }
    copy(wordsOf(object).data(), wordsOf(object).size_bytes());
  }

  std::unordered_set<const void*> sent_;
  std::vector<std::pair<Object*, bool>> open_;
};

class Receiver : public bytes::In {
 public:
  explicit Receiver(const std::string& message) : In{message.data()} { holdings_->claim(message.size()); }

  void special(std::shared_ptr<void>& owner) const { owner = holdings_; }
  void special(Starts& starts) {
    const void* address = nullptr;
    transfer(*this, address);
    if (!address) return;
    if (!starts_.contains(address)) {
      std::vector<uint32_t> values;
      transfer(*this, values);
      starts_[address] = std::make_shared<std::vector<uint32_t>>(std::move(values));
    }
    starts = starts_[address];
  }

  void receiveObject() {
    const void* address = nullptr;
    transfer(*this, address);
    Handle& place = objects_[address];
    Object header{};
    copy(&header, sizeof header);
    if (header.kind == ObjectKind::String) {
      place = Handle(makeString({std::exchange(next, next + header.size), header.size}));
      return;
    }
    Object* object = header.kind == ObjectKind::Array
                         ? receiveArray(header)
                         : shoal_sum_new(header.size, header.words, header.references);
    object->kind = header.kind;
    copy(wordsOf(object).data(), wordsOf(object).size_bytes());
    forEachReference(object, [&](Object*& child) { retain(child = local(child)); });
    place = Handle(object);
  }

  void adopt(Object*& root) {
    const Word word{.object = root = local(root)};
    holdings_->hold({&word, 1});
  }

 private:
  Object* local(const Object* address) const { return address ? objects_.at(address).get() : nullptr; }

  Array* receiveArray(const Object& header) {
    uint32_t start = 0;
    uint32_t used = 0;
    transfer(*this, start);
    transfer(*this, used);
    Array* array = shoal_array_new(used, header.words, header.references, ObjectKind::Array);
    array->start = start;
    array->used = used;
    transfer(*this, array->rest);
    return array;
  }

  std::shared_ptr<Holdings> holdings_ = std::make_shared<Holdings>();
  std::unordered_map<const void*, Starts> starts_;
  std::unordered_map<const void*, Handle> objects_;
};

}  // namespace

std::string packDraws(const Schema& schema, std::span<Draws> sweeps) {
  Sender sender;
  const size_t count = sweeps.size();
  transfer(sender, count);
  for (Draws& draws : sweeps) transfer(sender, draws);
  forEachRoot(schema, sweeps, [&](Object* root) { sender.send(root); });
  return std::move(sender.text);
}

std::vector<Draws> unpackDraws(const Schema& schema, const std::string& message) {
  Receiver receiver(message);
  std::vector<Draws> sweeps;
  transfer(receiver, sweeps);
  while (receiver.next != message.data() + message.size()) receiver.receiveObject();
  forEachRoot(schema, sweeps, [&](Object*& root) { receiver.adopt(root); });
  return sweeps;
}

}  // namespace shoal::rt
