// The large stacks that model code runs on, one for each thread, so that deep recursion works and endless
// recursion is a diagnostic.
#pragma once

#include <functional>

namespace shoal::rt {

// Calls `work` on a fiber, and passes on what it throws. `threads` is how many such stacks may exist at once.
void runOnLargeStack(int threads, const std::function<void()>& work);

// For Lane::stackLimit on this thread. Null outside runOnLargeStack.
const char* stackLimit();

}  // namespace shoal::rt
