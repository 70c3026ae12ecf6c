#include "rt/mpi/library.h"

#include <dlfcn.h>

#include <algorithm>
#include <array>
#include <chrono>
#include <cstdlib>
#include <thread>
#include <vector>

#include "support/diagnostic.h"
#include "support/format.h"

namespace shoal::rt {
namespace {

using namespace std::chrono_literals;

// From MPICH's mpi.h. Open MPI has variables in their place.
constexpr uintptr_t kMpichWorld = 0x44000000;
constexpr uintptr_t kMpichByte = 0x4c00010d;
constexpr int kThreadSerialized = 2;  // in both

constexpr size_t kLongestMessage = size_t{1} << 30;  // a count is an int
constexpr const char* kHint =
    "set SHOAL_MPI to the path of this launcher's library, or to `off` to give each process a run of its own";

long numberIn(const char* variable) {
  const char* text = std::getenv(variable);
  return text ? std::strtol(text, nullptr, 10) : 0;
}

void* load(const std::vector<const char*>& names) {
  // Open MPI's plug-ins need its symbols to be global.
  for (const char* name : names)
    if (void* library = dlopen(name, RTLD_NOW | RTLD_GLOBAL)) return library;
  throw Error({}, format("this is one of several MPI ranks, but MPI cannot be loaded: {}", dlerror()), kHint);
}

uintptr_t handleOf(void* library, const char* inOpenMpi, uintptr_t inMpich) {
  const void* variable = dlsym(library, inOpenMpi);
  return variable ? reinterpret_cast<uintptr_t>(variable) : inMpich;
}

}  // namespace

template <class... Arguments>
void Mpi::call(const char* function, Arguments... arguments) {
  const auto found = reinterpret_cast<int (*)(Arguments...)>(dlsym(library_, function));
  if (!found) throw Error({}, format("the MPI library has no {}; it must implement MPI 3", function), kHint);
  found(arguments...);
}

Mpi::Mpi(void* library)
    : library_(library),
      world_(handleOf(library, "ompi_mpi_comm_world", kMpichWorld)),
      byte_(handleOf(library, "ompi_mpi_byte", kMpichByte)) {
  int provided = 0;
  call("MPI_Init_thread", static_cast<int*>(nullptr), static_cast<char***>(nullptr), kThreadSerialized,
       &provided);
  if (provided < kThreadSerialized) throw Error({}, "the MPI library was built without threads", kHint);
  call("MPI_Comm_rank", world_, &rank_);
  call("MPI_Comm_size", world_, &size_);
}

std::unique_ptr<Mpi> Mpi::start() {
  const long openRanks = numberIn("OMPI_COMM_WORLD_SIZE");
  const long launched = std::max(openRanks, numberIn("PMI_SIZE"));
  const char* chosen = std::getenv("SHOAL_MPI");
  if (chosen && *chosen == '\0') chosen = nullptr;
  if (chosen ? std::string_view(chosen) == "off" : launched < 2) return nullptr;
  std::unique_ptr<Mpi> mpi(new Mpi(load(chosen          ? std::vector{chosen}
                                        : openRanks > 0 ? std::vector{"libmpi.so.40"}
                                                        : std::vector{"libmpi.so.12", "libmpich.so.12"})));
  // With another MPI's launcher, each process takes itself for the only one.
  if (mpi->size() < launched) throw Error({}, "the MPI library does not belong to this launcher", kHint);
  return mpi;
}

void Mpi::finish() { call("MPI_Finalize"); }

void Mpi::await(Handle request) {
  std::array<int64_t, 8> status{};  // larger than either MPI_Status
  const auto start = std::chrono::steady_clock::now();
  for (int done = 0;;) {
    call("MPI_Test", &request, &done, status.data());
    if (done != 0) return;
    const auto waited = std::chrono::steady_clock::now() - start;
    std::this_thread::sleep_for(std::min<std::chrono::nanoseconds>(waited / 16, 1ms));
  }
}

void Mpi::gather(const void* mine, void* all, int bytesEach) {
  Handle request = 0;
  call("MPI_Iallgather", mine, bytesEach, byte_, all, bytesEach, byte_, world_, &request);
  await(request);
}

// Blocking, since a large message moves only while its ranks are inside MPI. They have all just met.
void Mpi::broadcastEach(std::span<std::string> texts) {
  for (int root = 0; root < size_; ++root) {
    std::string& text = texts[root];
    for (size_t at = 0; at < text.size(); at += kLongestMessage)
      call("MPI_Bcast", &text[at], int(std::min(text.size() - at, kLongestMessage)), byte_, root, world_);
  }
}

}  // namespace shoal::rt
