#include "rt/population/stack.h"

#include <algorithm>
#include <boost/context/fiber.hpp>
#include <boost/context/protected_fixedsize_stack.hpp>
#include <exception>

#include "rt/heap/memory.h"

#if __has_feature(address_sanitizer)
#include <sanitizer/common_interface_defs.h>
#endif

namespace shoal::rt {
namespace {

constexpr size_t kLargestStack = size_t{512} << 20;
constexpr size_t kSmallestStack = size_t{8} << 20;
// Below the limit there must be room for one more frame, the runtime, unwinding and users' C functions.
constexpr size_t kSpare = size_t{2} << 20;

thread_local const char* limitOfThread = nullptr;

// Tells the address sanitizer about changes of stack.
struct StackSwitch {
#if __has_feature(address_sanitizer)
  void* saved = nullptr;
  const void* callerBottom = nullptr;
  size_t callerSize = 0;
  void leaveCaller(const void* bottom, size_t size) { __sanitizer_start_switch_fiber(&saved, bottom, size); }
  void enterFiber() { __sanitizer_finish_switch_fiber(nullptr, &callerBottom, &callerSize); }
  void leaveFiber() { __sanitizer_start_switch_fiber(&fiberSaved, callerBottom, callerSize); }
  void enterCaller() { __sanitizer_finish_switch_fiber(saved, nullptr, nullptr); }
  void* fiberSaved = nullptr;
#else
  void leaveCaller(const void* /*bottom*/, size_t /*size*/) {}
  void enterFiber() {}
  void leaveFiber() {}
  void enterCaller() {}
#endif
};

}  // namespace

const char* stackLimit() { return limitOfThread; }

void runOnLargeStack(int threads, const std::function<void()>& work) {
  namespace context = boost::context;
  if (limitOfThread) return work();
  context::protected_fixedsize_stack allocator(
      std::clamp(memoryLimit() / 4 / threads, kSmallestStack, kLargestStack));
  const context::stack_context stack = allocator.allocate();
  const char* bottom = static_cast<const char*>(stack.sp) - stack.size;
  std::exception_ptr failure;
  StackSwitch change;
  context::fiber fiber(std::allocator_arg, context::preallocated(stack.sp, stack.size, stack), allocator,
                       [&](context::fiber&& caller) {
                         change.enterFiber();
                         limitOfThread = bottom + kSpare;
                         try {
                           work();
                         } catch (...) {
                           failure = std::current_exception();
                         }
                         limitOfThread = nullptr;
                         change.leaveFiber();
                         return std::move(caller);
                       });
  change.leaveCaller(bottom, stack.size);
  std::move(fiber).resume();
  change.enterCaller();
  if (failure) std::rethrow_exception(failure);
}

}  // namespace shoal::rt
