// The processes that `mpirun` started for one run. All of them run the same code, and meet in exchanges. Rank
// 0 reads the data, prints and writes.
//
// No rank ends by itself: its last exchange says that it leaves, and the others learn that at their next one.
// So a failure on one rank ends them all, with one message.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <source_location>
#include <stdexcept>
#include <string>
#include <vector>

namespace shoal::rt {

class Mpi;
struct Progress;

// How a process ends.
struct Ending {
  int status = 0;
  std::string message;  // for standard error
};

// Thrown by an exchange. It is no Error, so that nothing takes it for a fault that it can work around.
struct RankLeft : std::runtime_error {
  RankLeft() : std::runtime_error("another rank has ended") {}
};

class Ranks {
 public:
  Ranks();
  ~Ranks();

  // Returns false if this process is alone. Throws Error.
  bool join();
  // Gives what this process is to print and return. That is nothing and 0 except on rank 0, which speaks for
  // the first rank that failed.
  Ending leave(Ending mine);

  int rank() const;
  int size() const;

  // All ranks must make these calls in the same order.
  std::vector<std::string> exchange(
      std::string mine,
      std::source_location caller = std::source_location::current());  // gives each rank's text
  std::string fromFirst(const std::function<std::string()>& make);     // which only rank 0 calls
  // Calls `work`. If it throws Error on some rank, the others are asked to stop, and that Error is thrown on
  // all. Returns whether some rank was asked to stop for another reason.
  bool together(Progress& progress, const std::function<void()>& work);

 private:
  std::vector<std::string> meet(std::string mine, uint32_t topic);

  std::unique_ptr<Mpi> mpi_;
  std::optional<Ending> ending_;  // once some rank has left
  bool meeting_ = false;          // stays true if an exchange fails half-way
};

// These take the null that stands for a process that is alone.
inline bool isFirst(const Ranks* ranks) { return !ranks || ranks->rank() == 0; }
double greatest(Ranks* ranks, double mine);
// The most that one rank gets of so many sweeps or chains.
inline int64_t shareOf(const Ranks* ranks, int64_t count) {
  return ranks ? (count + ranks->size() - 1) / ranks->size() : count;
}

}  // namespace shoal::rt
