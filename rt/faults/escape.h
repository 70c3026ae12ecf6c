// Leaving a recursion that has filled the stack. An exception would take seconds to unwind millions of
// frames, and compiled frames have nothing to clean up, so the fault jumps over them and is thrown from their
// base.
#pragma once

#include <cstdint>

#include "rt/abi.h"

namespace shoal::rt {

// NOLINTBEGIN(readability-identifier-naming)
extern "C" {

// Runs a kernel or an Entry that may recurse, with the arguments that follow its lane. Every way from the
// runtime into such code passes through here, so only compiled frames lie above the latest call.
void shoal_enter_recursion(Lane* lane, intptr_t first, intptr_t second, intptr_t third,
                           void (*code)(Lane*, intptr_t, intptr_t, intptr_t));

// Makes that call raise shoal_stack_exhausted.
[[noreturn]] void shoal_escape_recursion(int64_t site);

// Throws Interrupted, for code that has found Lane::stop set.
[[noreturn]] void shoal_interrupt(Lane* lane);
}
// NOLINTEND(readability-identifier-naming)

}  // namespace shoal::rt
