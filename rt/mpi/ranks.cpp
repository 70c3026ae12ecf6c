#include "rt/mpi/ranks.h"

#include <algorithm>
#include <array>
#include <chrono>
#include <future>

#include "rt/bytes.h"
#include "rt/heap/errors.h"
#include "rt/mpi/library.h"
#include "rt/population/interrupt.h"
#include "support/format.h"

namespace shoal::rt {
namespace {

constexpr auto kPulse = std::chrono::milliseconds(50);
constexpr uint32_t kLeaving = 0;

struct Envelope {
  uint64_t bytes;
  uint32_t topic;             // names the code that called, so that no rank misreads another
  std::array<char, 20> text;  // if it is this short
};

enum State : uint8_t { kRunning = 1, kStopped = 2, kFailed = 4 };

// The kinds of Error that callers tell apart.
struct Failure {
  enum class Kind : uint8_t { None, Interrupted, Other };
  Kind kind = Kind::None;
  std::vector<Diagnostic> diagnostics;
};

Failure describe(const std::exception_ptr& thrown) {
  if (!thrown) return {};
  try {
    try {
      std::rethrow_exception(thrown);
    } catch (...) {
      rethrowAt(nullptr);
    }
  } catch (const Interrupted&) {
    return {Failure::Kind::Interrupted};
  } catch (const Error& error) {
    return {Failure::Kind::Other, error.diagnostics};
  }
}

}  // namespace

Ranks::Ranks() = default;
Ranks::~Ranks() = default;

bool Ranks::join() {
  mpi_ = Mpi::start();
  return mpi_ != nullptr;
}

int Ranks::rank() const { return mpi_->rank(); }
int Ranks::size() const { return mpi_->size(); }

std::vector<std::string> Ranks::meet(std::string mine, uint32_t topic) {
  meeting_ = true;
  Envelope sent{mine.size(), topic, {}};
  const size_t room = sent.text.size();
  mine.copy(sent.text.data(), room);
  std::vector<Envelope> envelopes(size());
  mpi_->gather(&sent, envelopes.data(), sizeof sent);

  std::vector<std::string> texts(size());
  if (mine.size() > room) texts[rank()] = std::move(mine);
  for (int from = 0; from < size(); ++from)
    if (envelopes[from].bytes > room) texts[from].resize(envelopes[from].bytes);
  mpi_->broadcastEach(texts);
  meeting_ = false;

  for (int from = 0; from < size(); ++from) {
    const Envelope& envelope = envelopes[from];
    if (envelope.bytes <= room) texts[from].assign(envelope.text.data(), envelope.bytes);
    if (envelope.topic != kLeaving || (ending_ && ending_->status != 0)) continue;
    ending_ = bytes::unpack<Ending>(texts[from]);
    if (from > 0 && ending_->status != 0) ending_->message += format("note: this was on MPI rank {}\n", from);
  }
  // `auto` goes on after memory runs out, which may have happened to one rank alone.
  if (!ending_ && std::ranges::count(envelopes, topic, &Envelope::topic) != size())
    ending_ = {1, "error: the MPI ranks have fallen out of step; one may have run out of memory\n"};
  return texts;
}

std::vector<std::string> Ranks::exchange(std::string mine, std::source_location caller) {
  if (ending_) throw RankLeft();
  const size_t topic = std::hash<std::string_view>()(caller.function_name()) + caller.line();
  std::vector<std::string> texts = meet(std::move(mine), uint32_t(topic << 1 | 1));
  if (ending_) throw RankLeft();
  return texts;
}

std::string Ranks::fromFirst(const std::function<std::string()>& make) {
  return std::move(exchange(rank() == 0 ? make() : "").front());
}

Ending Ranks::leave(Ending mine) {
  // The launcher ends the others when a rank fails without finishing.
  if (!mpi_ || meeting_) return mine;
  if (!ending_) meet(bytes::pack(mine), kLeaving);
  mpi_->finish();
  return rank() == 0 ? ending_.value_or(mine) : Ending{};
}

// While the work runs, another thread tells the other ranks how it stands, until it has ended on all.
bool Ranks::together(Progress& progress, const std::function<void()>& work) {
  std::promise<bool> failed;
  auto pulse = std::async(std::launch::async, [&, ended = failed.get_future().share()] {
    bool forced = false;  // `progress.stop` is only for the sake of a failure
    int all = 0;
    try {
      do {
        const bool runs = ended.wait_for(kPulse) != std::future_status::ready;
        const int standing = runs ? kRunning : ended.get() ? kFailed : 0;
        const int mine = standing | (progress.stop && !forced ? kStopped : 0);
        all = 0;
        for (const std::string& state : exchange({char(mine)})) all |= state.front();
        if ((all & kFailed) != 0) forced |= !progress.stop.exchange(true);
      } while ((all & kRunning) != 0);
    } catch (...) {
      progress.stop = true;
      throw;
    }
    if (forced) progress.stop = false;
    return all;
  });
  std::exception_ptr thrown;
  try {
    work();
  } catch (...) {
    thrown = std::current_exception();
  }
  failed.set_value(thrown != nullptr);
  const int all = pulse.get();
  if ((all & kFailed) == 0) return (all & kStopped) != 0;

  for (const std::string& text : exchange(bytes::pack(describe(thrown)))) {
    Failure failure = bytes::unpack<Failure>(text);
    if (failure.kind == Failure::Kind::Other) throw Error(std::move(failure.diagnostics));
  }
  throw Interrupted();
}

double greatest(Ranks* ranks, double mine) {
  if (!ranks) return mine;
  for (const std::string& text : ranks->exchange(bytes::pack(mine)))
    mine = std::max(mine, bytes::unpack<double>(text));
  return mine;
}

}  // namespace shoal::rt
