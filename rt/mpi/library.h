// The few calls of MPI that Shoal makes. The library is loaded at run time, and may have the binary interface
// of MPICH (which Intel MPI, MVAPICH and Cray MPI share) or that of Open MPI.
#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <string>

namespace shoal::rt {

// Any thread may call it, one at a time. A call that fails ends every rank, which is MPI's default.
class Mpi {
 public:
  // Null unless a launcher started this process as one of several. Throws Error if MPI cannot be loaded.
  static std::unique_ptr<Mpi> start();
  void finish();

  int rank() const { return rank_; }
  int size() const { return size_; }

  // It waits for the other ranks asleep, since ranks may outnumber the CPUs.
  void gather(const void* mine, void* all, int bytesEach);
  void broadcastEach(std::span<std::string> texts);  // text r comes from rank r, and all have their size

 private:
  // An int under MPICH and a pointer under Open MPI. On x86-64 both are passed in the same way.
  using Handle = uintptr_t;

  explicit Mpi(void* library);
  template <class... Arguments>
  void call(const char* function, Arguments... arguments);
  void await(Handle request);

  void* library_;
  Handle world_;
  Handle byte_;
  int rank_ = 0;
  int size_ = 0;
};

}  // namespace shoal::rt
