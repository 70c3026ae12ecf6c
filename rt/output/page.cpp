#include <algorithm>
#include <charconv>
#include <cmath>

#include "rt/output/plot.h"
#include "rt/output/results.h"
#include "rt/output/wording.h"
#include "rt/summary/value_text.h"
#include "support/format.h"

namespace shoal::rt {
namespace {

constexpr size_t kLongestWholeSeries = 6;  // longer ones get a band, and marginals of three members
constexpr size_t kMostSplitSeries = 12;
constexpr size_t kMostRowsOfSeries = 2000;
constexpr size_t kWidestSpacing = 100;  // between the members of a band, on average
constexpr size_t kValuesShown = 10;

// The policy forbids every script and every request, whatever the page's text holds.
constexpr std::string_view kHead = R"(<!DOCTYPE html>
<html lang="en"><head><meta charset="utf-8"><meta name="viewport" content="width=device-width,initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<style>
:root{color-scheme:light dark;--faint:#8884;--soft:#777}
body{font:15px/1.45 system-ui,sans-serif;max-width:1320px;margin:2em auto;padding:0 1.5em}
h1{font-size:1.5em;margin-bottom:.3em;overflow-wrap:anywhere}h2{font-size:1.15em;margin:1.8em 0 .6em}p{margin:.15em 0}
pre{background:#8882;padding:.6em .8em;white-space:pre-wrap;overflow-wrap:anywhere}
.note{border-left:4px solid #d08a00;background:#d08a001c;padding:.4em .8em;margin:.5em 0}
.holds{border-color:#2a8a50;background:#2a8a501c}.fails{border-color:#c73b3b;background:#c73b3b1c}
.plots{display:grid;grid-template-columns:repeat(auto-fill,minmax(min(360px,100%),1fr));gap:1.2em 1.8em}
figure{margin:0;min-width:0}figcaption{overflow-wrap:anywhere}figcaption span{color:var(--soft);font-size:.9em}
svg{width:100%;overflow:visible}text{font-size:11px;fill:var(--soft);text-anchor:middle}
text.y{text-anchor:end;dominant-baseline:middle}.grid{stroke:var(--faint)}.axis{stroke:var(--soft)}
.bars{fill:#3b75af}.band{fill:#3b75af44}.line{fill:none;stroke-width:1.3;stroke-linecap:round;stroke-linejoin:round}
.c0{stroke:#3b75af}.c1{stroke:#e6862e}.c2{stroke:#4a9e55}.c3{stroke:#c5454a}
.c4{stroke:#8d6bb8}.c5{stroke:#8a6352}.c6{stroke:#d47bbd}.c7{stroke:#3fb3c4}
table{border-collapse:collapse;font-variant-numeric:tabular-nums}
td,th{padding:.15em .7em;text-align:right;border-bottom:1px solid var(--faint)}
td:first-child{text-align:left;overflow-wrap:anywhere}figure table{width:100%;font-size:.9em}
.share{width:35%}.share div{height:.8em;background:#3b75af}summary{cursor:pointer;margin:.4em 0}
</style>
)";

std::string escaped(std::string_view text) {
  std::string out;
  for (const char c : withoutControls(text)) {
    const bool markup = c == '<' || c == '>' || c == '&' || c == '"' || c == '\'';
    out += markup ? format("&#{};", int(c)) : std::string(1, c);
  }
  return out;
}

std::string figureOf(std::string_view title, std::string_view remark, const std::string& body) {
  return format("<figure><figcaption><b>{}</b> <span>{}</span></figcaption>{}</figure>\n", escaped(title),
                escaped(remark), body);
}

void addSection(std::string& out, std::string_view title, const std::string& figures) {
  if (!figures.empty()) out += format("<h2>{}</h2>\n<div class=\"plots\">\n{}</div>\n", title, figures);
}

std::string marginalOf(const Variable& variable) {
  const bool listed = variable.kind == Variable::Kind::Category || variable.kind == Variable::Kind::Bool;
  std::string remark = variable.exact ? "exact" : format("ess {:.0f}", variable.ess);
  if (!listed) {
    if (variable.histogram.bins.empty()) return {};
    remark = format("mean {}, sd {}, {}", figure(variable.mean, variable.mcse),
                    figure(variable.sd, variable.mcse), remark);
    return figureOf(variable.name, remark, plotHistogram(variable.histogram));
  }
  std::string rows;
  for (const ProbableValue& value :
       std::span(variable.values).first(std::min(kValuesShown, variable.values.size()))) {
    rows +=
        format(R"(<tr><td>{}</td><td>{}</td><td class="share"><div style="width:{:.1f}%"></div></td></tr>)",
               escaped(value.label), percentage(value.probability, variable.ess, variable.exact),
               100 * value.probability);
  }
  return rows.empty() ? rows : figureOf(variable.name, remark, format("<table>{}</table>", rows));
}

std::vector<const Variable*> samplesOf(const Series& series) {
  const std::vector<const Variable*>& members = series.members;
  if (members.size() <= kLongestWholeSeries) return members;
  return {members.front(), members[members.size() / 2], members.back()};
}

// The digits of one of a name's indices, as offset and length.
std::pair<size_t, size_t> indexIn(const std::string& name, size_t which) {
  size_t at = name.find_first_of("[@");
  for (; which > 0; --which) at = name.find_first_of("[@", at + 1);
  return {at + 1, std::min(name.find_first_not_of("0123456789", at + 1), name.size()) - at - 1};
}

// A band runs along one index with the others held, so a path of vectors gets one for each coordinate.
std::vector<Series> linesOf(const Series& series, size_t along) {
  std::vector<Series> lines;
  for (const Variable* member : series.members) {
    const auto [at, digits] = indexIn(member->name, along);
    const std::string name = std::string(member->name).erase(at, digits);
    auto line = std::ranges::find(lines, name, &Series::name);
    if (line == lines.end() && lines.size() == kMostSplitSeries) return {};
    if (line == lines.end()) line = lines.insert(line, {name});
    line->members.push_back(member);
  }
  return lines;
}

// The keys of a map may be too far apart for a band, or no indices at all.
std::string bandOf(const Series& line, std::optional<size_t> along) {
  std::vector<uint32_t> positions(line.members.size());
  for (size_t m = 0; m < positions.size(); ++m) {
    positions[m] = uint32_t(m);
    if (!along) continue;
    const std::string& name = line.members[m]->name;
    const auto [at, digits] = indexIn(name, *along);
    const char* const start = name.data() + at;
    if (std::from_chars(start, start + digits, positions[m]).ec != std::errc()) return {};
  }
  const auto [first, last] = std::ranges::minmax(positions);
  if (last - first > kWidestSpacing * positions.size()) return {};
  const bool isBool = line.members.front()->kind == Variable::Kind::Bool;
  Curve low(last - first + 1, kNoFigure);
  Curve middle = low;
  Curve high = low;
  for (size_t m = 0; m < line.members.size(); ++m) {
    const Variable& member = *line.members[m];
    const size_t at = positions[m] - first;
    middle[at] = isBool ? member.mean : member.q50;
    low[at] = isBool ? member.mean : member.q05;
    high[at] = isBool ? member.mean : member.q95;
  }
  return figureOf(line.name, isBool ? "probability of true" : "median, and 5% to 95%",
                  plotBand(low, middle, high, first));
}

std::string bandsOf(const Series& series) {
  if (series.members.size() < 3 || series.members.front()->kind == Variable::Kind::Category) return {};
  std::vector<Series> best;
  size_t along = 0;
  const size_t indices = std::ranges::count_if(series.name, [](char c) { return c == '[' || c == '@'; });
  for (size_t index = 0; index < indices; ++index) {
    std::vector<Series> lines = linesOf(series, index);
    if (lines.empty() || (!best.empty() && lines.size() >= best.size())) continue;
    best = std::move(lines);
    along = index;
  }
  if (best.empty()) return bandOf(series, std::nullopt);
  std::string out;
  for (const Series& line : best) out += bandOf(line, along);
  return out;
}

std::string tracesOf(const Variable& variable, const Outcome& outcome) {
  // That of a bool would be a solid block.
  if (variable.traces.empty() || variable.exact || variable.kind == Variable::Kind::Bool) return {};
  std::vector<Curve> curves;
  curves.reserve(variable.traces.size());
  for (const std::vector<float>& trace : variable.traces) curves.emplace_back(trace.begin(), trace.end());
  return figureOf(variable.name, "R-hat " + figure(variable.rHat, 0.005),
                  plotCurves(curves, outcome.sweeps.front().weights.size(), false));
}

std::string checkpointsOf(const std::vector<std::vector<Step>>& stepsOfSweeps) {
  std::vector<Curve> ess;
  std::vector<Curve> logLikelihood;
  for (std::span<const Step> steps : stepsOfSweeps) {
    // The sweep's end, if nothing was observed after the last checkpoint.
    if (!steps.empty() && std::abs(steps.back().logLikelihood) < 1e-12) steps = steps.first(steps.size() - 1);
    if (steps.size() < 2) continue;
    std::ranges::transform(steps, std::back_inserter(ess.emplace_back()), &Step::ess);
    std::ranges::transform(steps, std::back_inserter(logLikelihood.emplace_back()), &Step::logLikelihood);
  }
  if (ess.empty()) return {};
  return figureOf("ESS", "of the weights, by checkpoint", plotCurves(ess, 0, true)) +
         figureOf("Log likelihood", "of each step, by checkpoint", plotCurves(logLikelihood, 0, false));
}

std::string tableOf(const TableColumns& columns, std::span<const Variable* const> variables) {
  std::string out = "<table><tr>";
  for (const std::string& heading : columns.headings()) out += format("<th>{}</th>", heading);
  for (const Variable* variable : variables.first(std::min(kMostRowsOfSeries, variables.size()))) {
    out += "</tr>\n<tr>";
    for (const std::string& cell : columns.cells(*variable)) out += format("<td>{}</td>", escaped(cell));
  }
  return out += "</tr></table>\n";
}

void addTables(std::string& out, const Results& results) {
  if (results.series.empty()) return;
  const TableColumns columns(results);
  std::vector<const Variable*> few;
  std::string folded;
  for (const Series& series : results.series) {
    const size_t count = series.members.size();
    if (count <= kLongestWholeSeries) {
      std::ranges::copy(series.members, std::back_inserter(few));
      continue;
    }
    folded += format("<details><summary>{}: {}{} variables</summary>{}</details>\n", escaped(series.name),
                     count > kMostRowsOfSeries ? format("the first {} of ", kMostRowsOfSeries) : "", count,
                     tableOf(columns, series.members));
  }
  out += format("<h2>Summary</h2>\n{}{}", few.empty() ? "" : tableOf(columns, few), folded);
}

}  // namespace

std::string asPage(const Results& results, const std::vector<std::vector<Step>>& stepsOfSweeps) {
  const std::string title =
      escaped(results.schema.files.empty() ? "Shoal" : results.schema.files.front().path);
  std::string out = format("{0}<title>{1}</title></head><body>\n<h1>{1}</h1>\n", kHead, title);
  for (const std::string& line : describeRun(results)) out += format("<p>{}</p>\n", escaped(line));
  out += format("<pre>{}</pre>\n", escaped(commandLine(results.command())));
  for (const Assertion& assertion : results.summary.assertions) {
    out += format("<p class=\"note {}\">{}</p>\n", nameOf(assertion.verdict),
                  escaped(describe(results.schema, assertion)));
  }
  for (const std::string& warning : results.warnings)
    out += format("<p class=\"note\">{}</p>\n", escaped(warning));

  std::string bands;
  std::string marginals;
  std::string traces;
  for (const Series& series : results.series) {
    bands += bandsOf(series);
    for (const Variable* variable : samplesOf(series)) {
      marginals += marginalOf(*variable);
      traces += tracesOf(*variable, results.outcome);
    }
  }
  addTables(out, results);
  addSection(out, "Arrays and tracks", bands);
  addSection(out, "Marginals", marginals);
  addSection(out, "Chains", traces);
  addSection(out, "Checkpoints", checkpointsOf(stepsOfSweeps));
  return out += "</body></html>\n";
}

}  // namespace shoal::rt
