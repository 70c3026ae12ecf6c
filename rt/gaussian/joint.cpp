#include "rt/gaussian/joint.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <memory_resource>
#include <utility>
#include <vector>

#include "rt/heap/heap.h"

namespace shoal::rt {
namespace {

// What is left of terms that cancel is rounding, and must not pass for a direction in which a value varies.
constexpr double kRounding = 1e-14;

// A belief is this header, its rows, and what it has filed. A row is a node, a mean, the mean's gain from the
// last forecast's miss, and loadings, first on the noises that are drawn. What is filed is rows of a mean and
// loadings, on the pins and then on noises of its own: first for the old pins.
enum Header : uint8_t {
  kMean,
  kVariance,
  kPins,
  kDrawn,
  kRows,
  kNoises,
  kAbsorbed,
  kOldPins,
  kFiled,
  kOwnNoises,
  kHeader
};
enum Row : uint8_t { kNode, kCentre, kGain, kLoadings };

struct Entry {
  int64_t left, right;
  double leftWeight, rightWeight, offset, noise;
};

// A belief is never updated, so it is flat.
const Word* wordsOf(const Object* belief) { return inlineWords(asArray(belief)); }
size_t countIn(const Word* belief, Header field) { return size_t(belief[field].real); }

double cleanSum(double a, double b) { return std::abs(a + b) <= kRounding * std::abs(a) ? 0 : a + b; }

class Joint {
 public:
  // Leaves room for `spare` more rows. Without `draws`, the noises that have been drawn stay as they are.
  Joint(const Array* belief, const Array* tape, int64_t first, double miss, const Array* draws, size_t spare)
      : tape_(tape), first_(first) {
    const Word* old = wordsOf(belief);
    const auto count = [&](Header field) { return lengthOf(belief) == 0 ? 0 : countIn(old, field); };
    const auto absorbed = int64_t(count(kAbsorbed));
    size_t fresh = 0;
    for (int64_t i = absorbed; i < lengthOf(tape); ++i) fresh += entry(first + i).noise > 0 ? 1 : 0;
    const size_t folded = draws ? count(kDrawn) : 0;
    rows_ = count(kRows);
    noises_ = count(kNoises) - folded;
    drawn_ = count(kDrawn) - folded;
    pins_ = count(kPins);
    width_ = kLoadings + noises_ + fresh;
    numbers_.resize((rows_ + fresh + spare) * width_);
    for (size_t i = 0; i < rows_; ++i) {
      const Word* from = old + kHeader + i * (kLoadings + folded + noises_);
      double* to = row(i);
      to[kNode] = from[kNode].real;
      to[kCentre] = from[kCentre].real + from[kGain].real * miss;
      for (size_t j = 0; j < folded; ++j)
        to[kCentre] += from[kLoadings + j].real * elementOf(draws, int64_t(j))->real;
      for (size_t j = kLoadings; j < kLoadings + noises_; ++j) to[j] = from[folded + j].real;
    }
    for (int64_t node = first + absorbed; fresh > 0; ++node) {
      if (entry(node).noise <= 0) continue;
      expand(row(rows_), 1, node);
      row(rows_++)[kLoadings + noises_++] = std::sqrt(entry(node).noise);
      --fresh;
    }
  }

  // These two take one spare row.
  Object* forecast(double slope, int64_t node, double noise) {
    double* child = row(rows_);
    expand(child, slope, node);
    double sd = std::sqrt(noise);
    for (size_t j = kLoadings; j < kLoadings + noises_; ++j)
      if (child[j] != 0) sd = rotate(0, rows_, kGain, j, sd, child[j]);
    std::array<double, kHeader> header{child[kCentre], sd * sd, double(pins_)};
    header[kAbsorbed] = double(lengthOf(tape_));
    return pack(header, 0, {});
  }

  Object* isolate(int64_t node) {
    size_t index = find(node);
    const bool isNew = index == rows_;
    if (isNew) expand(row(index), 1, node);
    const size_t before =
        std::exchange(drawn_, triangulate(index, index + 1, 0, rows_ + (isNew ? 1 : 0), drawn_));
    // With a row of its own, it is the same to the last bit when it is asked for again.
    if (isNew && drawn_ > before) ++rows_;
    std::array<double, kHeader> header{row(index)[kCentre], 0, double(pins_)};
    header[kAbsorbed] = double(lengthOf(tape_));
    return pack(header, 0, {row(index) + kLoadings, drawn_});
  }

  // It takes a spare row for each node, old pin and new pin.
  Object* compress(const Array* used, const Array* filed, bool files) {
    const size_t start = rows_;
    size_t end = start;
    for (int64_t i = 0; i < lengthOf(used); ++i) {
      const int64_t node = elementOf(used, i)->integer;
      bool repeats = node == 0;
      for (size_t earlier = start; earlier < end; ++earlier) repeats |= row(earlier)[kNode] == double(node);
      if (!repeats) expand(row(end++), 1, node);
    }
    const size_t kept = end;
    for (size_t pin = 0; files && pin < pins_; ++pin) expand(row(end++), 1, -1 - int64_t(pin));
    for (int64_t i = 0; files && i < lengthOf(filed); ++i)
      expand(row(end++), 1, elementOf(filed, i)->integer);
    const size_t shared =
        !files && noises_ <= kept - start ? noises_ : triangulate(start, kept, start, end, 0);
    const size_t all = triangulate(kept, end, kept, end, shared);

    std::pmr::vector<double> record(&arena_);
    record.reserve((end - kept) * (1 + all));
    for (size_t i = kept; i < end; ++i) {
      record.push_back(row(i)[kCentre]);
      record.insert(record.end(), row(i) + kLoadings, row(i) + kLoadings + all);
    }
    rows_ = kept;
    for (size_t pin = 0; files && pin < shared; ++pin, ++rows_) {
      std::fill_n(row(rows_), width_, 0.0);
      row(rows_)[kNode] = -1 - double(pin);
      row(rows_)[kLoadings + pin] = 1;
    }
    noises_ = shared;
    std::array<double, kHeader> header{0, 0, double(rows_ - kept)};
    header[kOldPins] = double(files ? pins_ : 0);
    header[kFiled] = double(end - kept);
    header[kOwnNoises] = double(all - shared);
    return pack(header, start, record);
  }

 private:
  double* row(size_t index) { return &numbers_[index * width_]; }

  Entry entry(int64_t node) const {
    const Word* words = elementOf(tape_, node - first_);
    return {words[0].integer, words[1].integer, words[2].real, words[3].real, words[4].real, words[5].real};
  }

  size_t find(int64_t node) {
    size_t index = 0;
    while (index < rows_ && row(index)[kNode] != double(node)) ++index;
    return index;
  }

  // Latest nodes first, so that one which is reached by several ways is opened once.
  void expand(double* to, double weight, int64_t node) {
    to[kNode] = double(node);
    const auto add = [&](int64_t part, double share) {
      if (part == 0 || share == 0) return;
      const size_t index = find(part);
      if (index == rows_) {
        open_.emplace_back(part, share);
        std::ranges::push_heap(open_);
        return;
      }
      const double* from = row(index);
      to[kCentre] += share * from[kCentre];
      for (size_t j = kLoadings; j < kLoadings + noises_; ++j) to[j] = cleanSum(to[j], share * from[j]);
    };
    for (add(node, weight); !open_.empty();) {
      const int64_t latest = open_.front().first;
      double share = 0;
      for (; !open_.empty() && open_.front().first == latest; open_.pop_back()) {
        share = cleanSum(share, open_.front().second);
        std::ranges::pop_heap(open_);
      }
      const Entry sum = entry(latest);
      to[kCentre] += share * sum.offset;
      add(sum.left, share * sum.leftWeight);
      add(sum.right, share * sum.rightWeight);
    }
  }

  // Turns two columns of these rows so that (a, b) would become (length, 0), and returns that length.
  double rotate(size_t from, size_t to, size_t first, size_t second, double a, double b) {
    const double squares = a * a + b * b;
    const double length = std::isnormal(squares) ? std::sqrt(squares) : std::hypot(a, b);
    const double cosine = a / length;
    const double sine = b / length;
    for (size_t i = from; i < to; ++i) {
      const double x = row(i)[first];
      const double y = row(i)[second];
      row(i)[first] = cleanSum(cosine * x, sine * y);
      row(i)[second] = cleanSum(cosine * y, -sine * x);
    }
    return length;
  }

  // Leaves each row of from..to with at most one noise beyond those before it, and turns the rows of top..end
  // with it. Returns how many noises are then in use.
  size_t triangulate(size_t from, size_t to, size_t top, size_t end, size_t noises) {
    for (size_t i = from; i < to && noises < noises_; ++i) {
      double* loadings = row(i) + kLoadings;
      for (size_t j = noises + 1; j < noises_; ++j) {
        if (loadings[j] == 0) continue;
        rotate(top + (i - from), end, kLoadings + noises, kLoadings + j, loadings[noises], loadings[j]);
        loadings[j] = 0;
      }
      if (loadings[noises] != 0) ++noises;
    }
    return noises;
  }

  Object* pack(std::array<double, kHeader> header, size_t start, std::span<const double> record) {
    header[kRows] = double(rows_ - start);
    header[kNoises] = double(noises_);
    header[kDrawn] = double(drawn_);
    std::pmr::vector<Word> words(kHeader + (rows_ - start) * (kLoadings + noises_) + record.size(), &arena_);
    auto next = words.begin();
    const auto append = [&](std::span<const double> numbers) {
      for (const double number : numbers) (next++)->real = number;
    };
    append(header);
    for (size_t i = start; i < rows_; ++i) append({row(i), kLoadings + noises_});
    append(record);
    return makeArray(int64_t(words.size()), words.data(), 1, 0);
  }

  const Array* tape_;
  int64_t first_;
  size_t rows_, noises_, drawn_, pins_, width_;
  std::array<std::byte, 8192> buffer_;  // NOLINT(*-member-init): scratch, which spares a small state malloc
  std::pmr::monotonic_buffer_resource arena_{buffer_.data(), buffer_.size()};
  std::pmr::vector<double> numbers_{&arena_};
  std::pmr::vector<std::pair<int64_t, double>> open_{&arena_};
};

}  // namespace

Object* shoal_joint_forecast(Lane* /*lane*/, const Array* belief, const Array* tape, int64_t first,
                             double miss, const Array* draws, double slope, int64_t node, double noise) {
  return Joint(belief, tape, first, miss, draws, 1).forecast(slope, node, noise);
}

Object* shoal_joint_isolate(Lane* /*lane*/, const Array* belief, const Array* tape, int64_t first,
                            double miss, int64_t node) {
  return Joint(belief, tape, first, miss, nullptr, 1).isolate(node);
}

Object* shoal_joint_compress(Lane* /*lane*/, const Array* belief, const Array* tape, int64_t first,
                             double miss, const Array* draws, const Array* used, const Array* filed,
                             bool files) {
  const size_t pins = lengthOf(belief) > 0 ? countIn(wordsOf(belief), kPins) : 0;
  const size_t spare = size_t(lengthOf(used)) + (files ? size_t(lengthOf(used) + lengthOf(filed)) + pins : 0);
  return Joint(belief, tape, first, miss, draws, spare).compress(used, filed, files);
}

int64_t shoal_joint_noises(Lane* /*lane*/, const Array* past) {
  size_t noises = 0;
  for (int64_t i = 0; i < lengthOf(past); ++i)
    noises += countIn(wordsOf(elementOf(past, i)->object), kOwnNoises);
  return int64_t(noises);
}

Object* shoal_joint_recall(Lane* /*lane*/, const Array* past, const Array* given) {
  std::vector<Word> values;  // in reverse
  std::vector<double> noises;
  std::vector<double> pins;
  int64_t taken = 0;
  for (int64_t step = lengthOf(past); step-- > 0;) {
    const Word* belief = wordsOf(elementOf(past, step)->object);
    std::swap(noises, pins);
    const size_t count = countIn(belief, kPins) + countIn(belief, kOwnNoises);
    while (noises.size() < count) noises.push_back(elementOf(given, taken++)->real);
    const Word* record = belief + kHeader + countIn(belief, kRows) * (kLoadings + countIn(belief, kNoises));
    pins.resize(countIn(belief, kOldPins));
    for (size_t i = countIn(belief, kFiled); i-- > 0;) {
      const Word* row = record + i * (1 + count);
      double value = row[0].real;
      for (size_t j = 0; j < count; ++j) value += row[1 + j].real * noises[j];
      if (i < pins.size()) {
        pins[i] = value;
      } else {
        values.push_back({.real = value});
      }
    }
  }
  std::ranges::reverse(values);
  return makeArray(int64_t(values.size()), values.data(), 1, 0);
}

}  // namespace shoal::rt
