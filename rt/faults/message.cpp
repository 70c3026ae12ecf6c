#include "rt/faults/message.h"

#include <algorithm>
#include <span>
#include <string>
#include <vector>

namespace shoal::rt {

void shoal_fail(Lane* lane, const Message* message, const Word* spilled) {
  const Word* next = spilled + message->width;
  const auto failed = std::find_if(spilled, next, [](Word word) { return word.integer != 0; }) - spilled;
  std::string kinds;
  std::vector<Word> words;
  for (const MessagePart& part : std::span(message->parts, message->count)) {
    kinds += part.kind;
    switch (part.source) {
      case MessagePart::Constant: words.push_back(part.constant); break;
      case MessagePart::Uniform: words.push_back(*next++); break;
      case MessagePart::Varying: words.push_back(next[failed]); next += message->width;
    }
  }
  shoal_raise(lane, message->site, kinds.c_str(), words.data());
}

}  // namespace shoal::rt
