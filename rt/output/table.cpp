#include <algorithm>
#include <array>
#include <cmath>

#include "rt/data/text.h"
#include "rt/output/results.h"
#include "rt/output/wording.h"
#include "rt/summary/value_text.h"
#include "support/format.h"
#include "support/words.h"

namespace shoal::rt {
namespace {

constexpr size_t kLongestWholeSeries = 12;
constexpr size_t kShownAtEachEnd = 3;
constexpr size_t kSparkWidth = 16;
constexpr size_t kProfileWidth = 32;
constexpr size_t kValuesShown = 5;
constexpr size_t kFewValues = 4;
constexpr size_t kLabelWidth = 70;
constexpr std::array<std::string_view, 9> kBlocks{" ", "▁", "▂", "▃", "▄", "▅", "▆", "▇", "█"};

struct Row {
  std::vector<std::string> cells;
  std::string tail;  // is not aligned
};

std::string shortened(const std::string& text) {
  size_t characters = 0;
  for (size_t i = 0; i < text.size(); ++i) {
    if (startsCharacter(text[i]) && ++characters > kLabelWidth) return text.substr(0, i) + "…";
  }
  return text;
}

std::string sparkOf(const Histogram& histogram) {
  const size_t merged = histogram.bins.size() > kSparkWidth ? 2 : 1;
  std::vector<double> heights((histogram.bins.size() + merged - 1) / merged);
  for (size_t b = 0; b < histogram.bins.size(); ++b) heights[b / merged] += histogram.bins[b];
  const double tallest = heights.empty() ? 0 : std::ranges::max(heights);
  std::string spark;
  if (tallest == 0) return spark;
  for (const double height : heights) spark += kBlocks[size_t(std::ceil(height / tallest * 8))];
  return spark;
}

// The means along a series, averaged down to the width of a line.
std::string profileOf(std::span<const Variable* const> members) {
  std::vector<double> means(std::min(kProfileWidth, members.size()));
  for (size_t m = 0; m < means.size(); ++m) {
    const size_t begin = m * members.size() / means.size();
    const size_t end = (m + 1) * members.size() / means.size();
    for (size_t i = begin; i < end; ++i) means[m] += members[i]->mean / double(end - begin);
    if (!std::isfinite(means[m])) return {};
  }
  const auto [low, high] = std::ranges::minmax(means);
  if (!(high > low) || std::isinf(high - low)) return {};
  std::string profile = ", means ";
  for (const double mean : means) profile += kBlocks[1 + std::lround((mean - low) / (high - low) * 7)];
  return profile;
}

void addVariable(std::vector<Row>& rows, const TableColumns& columns, const Variable& variable) {
  rows.push_back({columns.cells(variable)});
  const auto shareOf = [&](const ProbableValue& value) {
    return percentage(value.probability, variable.ess, variable.exact);
  };
  if (variable.kind == Variable::Kind::Category) {
    std::fill(rows.back().cells.begin() + 1, rows.back().cells.begin() + 7, "");
    for (const ProbableValue& value :
         std::span(variable.values).first(std::min(kValuesShown, variable.values.size()))) {
      const std::string share = shareOf(value);
      if (&value != variable.values.data() && share.find_first_of("123456789") == std::string::npos) break;
      rows.push_back({{}, format("{:>9}  {}", share, shortened(value.label))});
    }
  } else if (variable.kind == Variable::Kind::Real || variable.values.size() > kFewValues) {
    rows.back().tail = sparkOf(variable.histogram);
  } else if (variable.values.size() > 1) {
    std::string& tail = rows.back().tail;
    for (const ProbableValue& value : variable.values) {
      tail += format("{}{}: {}", tail.empty() ? "" : ", ", value.label, shareOf(value));
    }
  }
}

void addSeries(std::vector<Row>& rows, const TableColumns& columns, const Series& series) {
  std::span<const Variable* const> rest = series.members;
  if (rest.size() > kLongestWholeSeries) {
    for (const Variable* variable : rest.first(kShownAtEachEnd)) addVariable(rows, columns, *variable);
    const auto hidden = rest.subspan(kShownAtEachEnd, rest.size() - 2 * kShownAtEachEnd);
    const Variable& worst = *std::ranges::min(
        hidden, {}, [](const Variable* variable) { return std::pair(variable->exact, variable->ess); });
    const std::string lowest = worst.exact ? "" : format(", lowest ess {:.0f} at {}", worst.ess, worst.name);
    const auto marked = std::ranges::count_if(hidden, &Variable::unreliable);
    rows.push_back({{},
                    format("  … {} more{}{}{}", hidden.size(),
                           marked == 0 ? "" : format(" ({} unreliable)", marked), lowest, profileOf(rest))});
    rest = rest.last(kShownAtEachEnd);
  }
  for (const Variable* variable : rest) addVariable(rows, columns, *variable);
}

void align(std::string& out, const std::vector<Row>& rows) {
  std::vector<size_t> widths(rows.front().cells.size());
  for (const Row& row : rows) {
    for (size_t c = 0; c < row.cells.size(); ++c) widths[c] = std::max(widths[c], charactersIn(row.cells[c]));
  }
  for (const Row& row : rows) {
    for (size_t c = 0; c < row.cells.size(); ++c) {
      const std::string padding(widths[c] - charactersIn(row.cells[c]), ' ');
      out.append(c == 0 ? row.cells[c] : padding).append(c == 0 ? padding : row.cells[c]).append("  ");
    }
    out += row.tail;
    out.erase(out.find_last_not_of(' ') + 1) += '\n';
  }
}

}  // namespace

std::string asTable(const Results& results) {
  std::string out;
  for (const std::string& line : describeRun(results)) out.append(line) += '\n';
  if (!results.conclusion.command.empty())
    out += format("to repeat: {}\n", withoutControls(commandLine(results.command())));
  if (!results.files.empty()) out += format("wrote {}\n", withoutControls(data::listed(results.files)));
  if (!results.series.empty()) {
    const TableColumns columns(results);
    std::vector<Row> rows{{columns.headings()}};
    for (const Series& series : results.series) addSeries(rows, columns, series);
    const auto hasMean = [](const Variable& variable) { return variable.kind != Variable::Kind::Category; };
    if (std::ranges::none_of(results.summary.variables, hasMean))
      std::fill_n(rows.front().cells.begin() + 1, 6, "");
    align(out += '\n', rows);
  }
  if (!results.summary.assertions.empty() || !results.warnings.empty()) out += '\n';
  for (const Assertion& assertion : results.summary.assertions) {
    out.append(withoutControls(describe(results.schema, assertion))) += '\n';
  }
  for (const std::string& warning : results.warnings)
    out.append("warning: ").append(withoutControls(warning)) += '\n';
  return out;
}

}  // namespace shoal::rt
