// The natives that passes/conditional.cpp calls.
#include "rt/heap/errors.h"
#include "rt/population/conditioning.h"
#include "rt/population/population.h"

namespace shoal::rt {
namespace {

using Kind = Choice::Kind;

Lineages& lineagesOf(const Lane* lane) { return lane->population->conditioning()->lineages(); }

const Choice& retainedAt(const Lane* lane, int64_t position) {
  const std::span<const Choice> rest = lineagesOf(lane).remaining();
  if (size_t(position) >= rest.size())
    raiseAt(lane, 0, "the model did not repeat its draws when it was given the same values",
            "`pgas` needs every `extern` function to give the same result for the same arguments");
  return rest[position];
}

Object* shared(Word word) { return Handle::share(word.object).take(); }

}  // namespace

// NOLINTBEGIN(readability-identifier-naming)
extern "C" {

int64_t shoal_logged_int(Lane* lane, uint64_t address, int64_t drawn) {
  return lineagesOf(lane).log(lane->slot, address, {.integer = drawn}, Kind::Number).integer;
}

double shoal_logged_real(Lane* lane, uint64_t address, double drawn) {
  return lineagesOf(lane).log(lane->slot, address, {.real = drawn}, Kind::Number).real;
}

// What a gang calls in place of the last two (codegen/calls.cpp).
void shoal_logged_gang(Lane* lane, int64_t firstSlot, uint64_t lanes, const uint64_t* addresses,
                       size_t stride, Word* drawn) {
  lineagesOf(lane).logGang(firstSlot, lanes, addresses, stride, drawn);
}

Object* shoal_logged_object(Lane* lane, uint64_t address, Object* drawn) {
  return shared(lineagesOf(lane).log(lane->slot, address, {.object = drawn}, Kind::Reference));
}

int64_t shoal_logged_nothing(Lane* lane, uint64_t address) {
  return lineagesOf(lane).log(lane->slot, address, {}, Kind::Nothing).integer;
}

void shoal_note_markov(Lane* host) { host->population->conditioning()->noteMarkov(); }

int64_t shoal_note_state(Lane* lane, uint64_t state) {
  if (lane->slot == lineagesOf(lane).retainedSlot()) lane->population->conditioning()->retainedState = state;
  return 0;
}

uint64_t shoal_retained_state(Lane* lane) { return lane->population->conditioning()->retainedState; }

int64_t shoal_begin_rehearsal(Lane* lane) {
  return lane->population->isHost(lane) && lane->population->beginRehearsal() ? 1 : 0;
}

void shoal_end_rehearsal(Lane* host, int64_t completed) { host->population->endRehearsal(completed != 0); }

// A position counts the leaves that the retained particle has yet to draw.
uint64_t shoal_retained_address(Lane* lane, int64_t position) { return retainedAt(lane, position).address; }
int64_t shoal_retained_int(Lane* lane, int64_t position) { return retainedAt(lane, position).value.integer; }
double shoal_retained_real(Lane* lane, int64_t position) { return retainedAt(lane, position).value.real; }
Object* shoal_retained_object(Lane* lane, int64_t position) {
  return shared(retainedAt(lane, position).value);
}
}
// NOLINTEND(readability-identifier-naming)

}  // namespace shoal::rt
