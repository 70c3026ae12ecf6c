#include "rt/heap/errors.h"

#include <new>

#include "rt/heap/heap.h"
#include "rt/heap/memory.h"

namespace shoal::rt {
namespace {

Location placeOf(const Lane* lane, int64_t site) {
  for (; site == 0 && lane; lane = lane->outer) site = lane->site;
  return Location::unpack(site);
}

}  // namespace

void raiseAt(const Lane* lane, int64_t site, std::string message, std::string hint) {
  throw Error(placeOf(lane, site), std::move(message), std::move(hint));
}

void rethrowAt(const Lane* lane) {
  try {
    try {
      throw;
    } catch (const std::bad_alloc&) {
      raiseOutOfMemory();
    }
  } catch (Error& error) {
    if (Location& where = error.diagnostics.front().where; !where) where = placeOf(lane, 0);
    throw;
  }
}

void shoal_raise(Lane* lane, int64_t site, const char* kinds, const Word* parts) {
  std::string message;
  for (; *kinds; ++kinds, ++parts) {
    switch (*kinds) {
      case 'b': message += parts->integer ? "true" : "false"; break;
      case 'i': message += std::to_string(parts->integer); break;
      case 'r': message += realText(parts->real); break;
      default: message += textOf(parts->object);
    }
  }
  raiseAt(lane, site, std::move(message));
}

void shoal_stack_exhausted(Lane* lane, int64_t site) {
  raiseAt(lane, site, "the recursion is too deep",
          "check that it reaches a case that does not call itself, or write it as a loop");
}

}  // namespace shoal::rt
