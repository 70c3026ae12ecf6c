// The message of a check in compiled code. What is known of it at compile time is a table, so that the cold
// path has only to spill a few registers.
#pragma once

#include <cstdint>

#include "rt/abi.h"

namespace shoal::rt {

struct MessagePart {
  enum Source : uint8_t { Constant, Uniform, Varying };

  Word constant;
  char kind;  // as for shoal_raise
  Source source;
};

struct Message {
  const MessagePart* parts;
  int64_t site;
  uint32_t count;
  uint32_t width;  // of the gang, or 0 if no part is varying
};

// `spilled` holds a word for each lane, nonzero where the check failed, and then the parts that are not
// constant: one word if uniform, and one for each lane if varying. Raises for the first lane that failed.
// NOLINTNEXTLINE(readability-identifier-naming)
extern "C" [[noreturn]] void shoal_fail(Lane* lane, const Message* message, const Word* spilled);

}  // namespace shoal::rt
