// All that compiled code knows of the runtime: the layout of values, and the functions that it calls.
//
// Any of these functions may throw shoal::Error, which unwinds through compiled frames and ends the run.
// A `site` is a packed Location; 0 stands for the lane's own `site`.
#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>

namespace shoal::rt {

struct Object;
class Population;

union Word {
  int64_t integer;  // a bool is 0 or 1
  double real;
  Object* object;
  Word* words;
};

// ---- Heap values ----

enum class ObjectKind : uint8_t {
  Sum,     // `words` fields follow the header
  String,  // `size` bytes and a NUL follow the header
  Array,
  // An Array of the shape "columns". Its elements are stored in the same order and `references` is the same,
  // but every word is a reference: a Column for a number, a ColumnArray (or null) for a nested array.
  ColumnArray,
  Column,
  Node,  // inside a long array
};

constexpr uint32_t kImmortal = 0;  // the count of data and constants, and of all that they refer to

// References may be null, and threads share objects: a count above 1 changes atomically.
struct Object {
  uint32_t count;
  uint32_t size;        // a sum's tag, a string's length, or how many elements an array has room for inline
  uint16_t words;       // in a sum's case, or in an array's element
  uint16_t references;  // how many of those words, from the first, are references
  ObjectKind kind;
  uint8_t sizeClass;  // the allocator's
};

// The elements from `start` on follow the header. Earlier ones, which only a long array that was updated
// while shared has, are in the trie `rest`. The length is start + used.
struct Array : Object {
  uint32_t start;
  uint32_t used;
  Object* rest;
};

// One word for each particle. `data` is aligned and padded to kMaxWidth words. It is valid only if
// `generation` is the lane's, which compiled code reads with acquire order.
struct Column : Object {
  Word* data;
  int64_t generation;
};

constexpr int kMaxWidth = 32;             // the most lanes in a gang
constexpr uint32_t kLargestBlock = 1024;  // the most particles that a kernel runs in one call

// ---- The running particle ----

inline constexpr std::atomic<bool> kNeverStopped{false};

// The first argument of every compiled function. A kernel sets `random`, `logWeight` and `slot` for each
// particle before it calls anything on that particle alone. A host function has a lane of its own, whose
// `logWeight` collects uniform weights, and which the runtime sets to -inf when it finds every particle dead.
struct Lane {
  uint64_t random;  // the state of the particle's stream
  double logWeight;
  int64_t slot;      // the particle's index in its population
  int64_t site;      // the user's call that entered library code, stored before each such call
  int64_t death;     // the greatest site at which a particle's weight has become zero
  int64_t printing;  // the slot that prints
  int64_t enumerating;
  int64_t depth;
  int64_t generation;
  const char* stackLimit;  // a recursive function checks its frame against this
  double* logWeights;      // the population's column; -inf for the dead and for padding
  Word** variables;        // variables[k][slot] is the particle variable k
  Lane* outer;             // the particle that runs the enclosing `infer`
  Population* population;
  double harshest;  // the lowest log weight that this lane has added on its own, outside a kernel
  const std::atomic<bool>* stop = &kNeverStopped;  // loops and recursions that may be long look at this
};

// ---- Randomness ----

// SplitMix64 (Steele, Lea and Flood 2014), used as a counter-based generator. In a launch with key k, the
// particle in slot s starts at state k + s * kSlotStride. A draw adds kDrawStride and then mixes the state.
constexpr uint64_t kSlotStride = 0x9E3779B97F4A7C15;
constexpr uint64_t kDrawStride = 0xD1B54A32D192ED03;
constexpr uint64_t kMixFirst = 0xBF58476D1CE4E5B9;
constexpr uint64_t kMixSecond = 0x94D049BB133111EB;

constexpr uint64_t mix(uint64_t z) {
  z = (z ^ z >> 30) * kMixFirst;
  z = (z ^ z >> 27) * kMixSecond;
  return z ^ z >> 31;
}

// ---- Code ----

enum class Argument : uint8_t {
  Scalar,       // uniform
  Reference,    // uniform or columns; borrowed
  Numbers,      // a column of scalars; borrowed
  Objects,      // a column of references; borrowed, as are its elements
  OwnedObjects  // the launch consumes the column, and the kernel takes each element and leaves null
};

struct Kernel {
  // Runs the living particles in [begin, end); begin is a multiple of kMaxWidth, and it may run on into the
  // padding. `arguments` is the stream key, the inputs and the outputs, each column as its data. Outputs that
  // hold references start as null. No output shares its data with an input.
  void (*run)(Lane* lane, const Word* arguments, int64_t begin, int64_t end);
  const Argument* kinds;  // the inputs, then the outputs (Numbers or Objects)
  uint32_t inputs;
  uint32_t outputs;
  uint32_t flags;
  enum Flags : uint32_t { kWeighs = 1, kCallsForCheckpoint = 2, kPrints = 4 };
};

// Borrows its arguments, and gives owned results. A host function's results are Columns and ColumnArrays.
using Entry = void (*)(Lane* lane, const Word* arguments, Word* results);

enum InferFlags : int64_t {
  kUniformInputs = 1,  // so one answer serves every particle
  kCallsOuter = 2,     // it may use the memory of an enclosing particle, so no answer can be reused
};

constexpr int64_t kAutoParticles = INT64_MIN;  // stands for `infer(particles: auto)`

struct Query {
  Entry body;             // a lane function for exact inference, a host function for SMC
  const Argument* kinds;  // of the captures: Scalar or Reference
  uint32_t captures;
  uint16_t words;  // the layout of an element of the array that `body` returns
  uint16_t references;
  int64_t flags;
  int64_t site;
};

// One compiled variant of a model.
struct Program {
  Entry init;
  Entry model;
  Word* globals;                  // the runtime writes the inputs here, and then calls `init`
  const Argument* variableKinds;  // Numbers or Objects
  uint32_t variables;
  uint32_t results;
  uint32_t lateVariables;  // in a population, the last so many are null until shoal_variable_open
};

}  // namespace shoal::rt

// NOLINTBEGIN(readability-identifier-naming)
extern "C" {
namespace shoal::rt {

// Errors. `kinds` has a letter for each part of the message: b, i, r or s.
[[noreturn]] void shoal_raise(Lane* lane, int64_t site, const char* kinds, const Word* parts);
[[noreturn]] void shoal_stack_exhausted(Lane* lane, int64_t site);

// Objects. New ones have a count of 1, and their words are not initialised.
void shoal_retain(Object* object);
void shoal_release(Object* object);
void shoal_free(Object* object);  // when the last reference has gone
void shoal_make_immortal(Object* object);
Object* shoal_sum_new(uint32_t tag, uint32_t words, uint32_t references);
Array* shoal_array_new(int64_t room, uint32_t words, uint32_t references, ObjectKind kind);  // empty

// The slow paths of array operations, right for any array. Those that give an array consume their argument,
// and give one that nothing else holds. `element` receives the address of the element's words.
const Word* shoal_array_element(Lane* lane, int64_t site, const Array* array, int64_t index);
Array* shoal_array_update(Lane* lane, int64_t site, Array* array, int64_t index, Word** element);
Array* shoal_array_push(Array* array, Word** element);  // the new element is not initialised
Array* shoal_array_pop(Array* array);
Array* shoal_array_flat(Array* array,
                        bool unshared);  // consumes it, and gives an equal one whose `start` is 0

// Natives for the library.
Object* shoal_string_join(Lane* lane, const Object* left, const Object* right);
int64_t shoal_string_compare(Lane* lane, const Object* left, const Object* right);
int64_t shoal_string_hash(Lane* lane, const Object* text);
int64_t shoal_string_length(Lane* lane, const Object* text);  // in code points
Object* shoal_int_text(Lane* lane, int64_t number);
Object* shoal_real_text(Lane* lane, double number);
void shoal_print(Lane* lane, const Object* text);

// Called by host functions. `words` holds a launch's inputs, and receives its outputs after them.
void shoal_launch(Lane* host, const Kernel* kernel, Word* words);
void shoal_checkpoint(Lane* host, int64_t site);
bool shoal_any(Lane* host, Column* flags);
void shoal_track(Lane* host, int64_t track, Object* const* leaves,
                 int64_t count);  // `present`, then the value
Column* shoal_column_splat(Lane* host, Word value, bool isReference);
Array* shoal_columns_from_uniform(Lane* host, const Array* array);

void shoal_variable_open(Lane* lane, int64_t variable);  // by kernels, from any thread

// Called by kernels that read a ColumnArray, from any thread.
const Word* shoal_column_refresh(Lane* lane, Column* column);     // its data, in the lane's generation
Array* shoal_columns_to_varying(Lane* lane, const Array* array);  // the plain array of the lane's particle

// Nested inference. `results` receives the values, the log weights and the log evidence.
void shoal_infer_exact(Lane* lane, const Query* query, const Word* captures, Word* results);
void shoal_infer_smc(Lane* lane, const Query* query, int64_t particles, const Word* captures, Word* results);
int64_t shoal_choose(Lane* lane, int64_t alternatives);
void shoal_call_outer(Lane* lane, int64_t site, int64_t depth, Entry entry, const Word* arguments,
                      Word* results);

}  // namespace shoal::rt
}
// NOLINTEND(readability-identifier-naming)
