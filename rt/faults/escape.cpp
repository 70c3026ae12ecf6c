#include "rt/faults/escape.h"

#include <csetjmp>
#include <utility>

#include "rt/population/interrupt.h"

namespace shoal::rt {
namespace {

struct Base;
thread_local Base* latestBase = nullptr;

struct Base {
  Base() : previous(std::exchange(latestBase, this)) {}
  Base(const Base&) = delete;
  Base& operator=(const Base&) = delete;
  ~Base() { latestBase = previous; }

  Base* previous;
  std::jmp_buf registers;
  volatile int64_t site = 0;
};

}  // namespace

void shoal_enter_recursion(Lane* lane, intptr_t first, intptr_t second, intptr_t third,
                           void (*code)(Lane*, intptr_t, intptr_t, intptr_t)) {
  Base base;
  if (setjmp(base.registers) != 0) shoal_stack_exhausted(lane, base.site);
  code(lane, first, second, third);
}

void shoal_interrupt(Lane* /*lane*/) { throw Interrupted(); }

void shoal_escape_recursion(int64_t site) {
  latestBase->site = site;
  std::longjmp(latestBase->registers, 1);
}

}  // namespace shoal::rt
