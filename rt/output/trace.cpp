#include "rt/output/trace.h"

#include <algorithm>
#include <cmath>

#include "rt/summary/value.h"
#include "support/format.h"

namespace shoal::rt {
namespace {

std::string cellOf(const std::string& text) {
  if (text.find_first_of("\",\r\n") == std::string::npos) return text;
  std::string cell = "\"";
  for (const char c : text) cell.append(c == '"' ? 2 : 1, c);
  return cell += '"';
}

// A spreadsheet would take a path such as "=x.ppl" for a formula, and "./" leaves it the same path.
std::string cellOfPath(const std::string& path) {
  const bool plain = path.empty() || std::isalnum(uint8_t(path[0])) != 0 || path[0] == '/' || path[0] == '.';
  return cellOf(plain ? path : "./" + path);
}

void appendCell(std::string& out, double number) {
  out += ',';
  if (!std::isnan(number)) out += NumberText().of({.real = number}, true);
}

}  // namespace

void StepTrace::addStep(int64_t sweep, const Step& step) {
  std::vector<Row>& rows = sweeps_[sweep];
  if (rows.empty() || rows.back().isCheckpoint) rows.emplace_back();
  rows.back().step = step;
  rows.back().isCheckpoint = true;
}

void StepTrace::addVisit(int64_t sweep, size_t track, Location where, std::span<const Variable> variables) {
  std::vector<Row>& rows = sweeps_[sweep];
  if (rows.empty() || rows.back().isCheckpoint || std::ranges::count(rows.back().tracks, track) > 0) {
    rows.push_back({{where}});
  }
  rows.back().tracks.push_back(track);
  for (const Variable& variable : variables) {
    if (variable.kind == Variable::Kind::Category) continue;
    const size_t name = names_.try_emplace(variable.name, names_.size()).first->second;
    rows.back().figures.push_back(
        {name, variable.mean, variable.sd, variable.q05, variable.q50, variable.q95});
  }
}

std::vector<std::vector<Step>> StepTrace::stepsOfSweeps(int64_t first) const {
  std::vector<std::vector<Step>> all;
  for (const auto& [sweep, rows] : sweeps_) {
    if (sweep >= first) break;
    std::vector<Step>& steps = all.emplace_back();
    for (const Row& row : rows) {
      if (row.isCheckpoint) steps.push_back(row.step);
    }
  }
  return all;
}

void StepTrace::writeCsv(StagedFile& file, const Schema& schema) const {
  // Columns go by first appearance in the sweeps' own order, since `names_` is numbered as threads arrived.
  std::vector<size_t> columnOf(names_.size(), SIZE_MAX);
  size_t columns = 0;
  for (const auto& [sweep, rows] : sweeps_) {
    for (const Row& row : rows) {
      for (const Figures& figures : row.figures) {
        if (columnOf[figures.name] == SIZE_MAX) columnOf[figures.name] = columns++;
      }
    }
  }
  std::vector<std::string_view> headings(columns);
  for (const auto& [name, number] : names_) headings[columnOf[number]] = name;
  std::string& out = file.text();
  out += "sweep,checkpoint,file,line,ess,log_likelihood,resampled";
  for (const std::string_view name : headings)
    for (const char* figure : {"mean", "sd", "q05", "q50", "q95"})
      out.append(",").append(cellOf(format("{}.{}", name, figure)));
  out += '\n';

  std::vector<Figures> cells;
  for (const auto& [sweep, rows] : sweeps_) {
    size_t checkpoint = 0;
    for (const Row& row : rows) {
      const Step& step = row.step;
      const bool placed = step.where && step.where.file < schema.files.size();
      out += format(
          "{},{},{}", sweep + 1, row.isCheckpoint ? std::to_string(checkpoint++) : "",
          placed ? format("{},{}", cellOfPath(schema.files[step.where.file].path), step.where.line) : ",");
      appendCell(out, row.isCheckpoint ? step.ess : kNoFigure);
      appendCell(out, row.isCheckpoint ? step.logLikelihood : kNoFigure);
      appendCell(out, row.isCheckpoint ? double(step.resampled) : kNoFigure);
      cells.assign(columns, {0, kNoFigure, kNoFigure, kNoFigure, kNoFigure, kNoFigure});
      for (const Figures& figures : row.figures) cells[columnOf[figures.name]] = figures;
      for (const Figures& cell : cells) {
        for (const double number : {cell.mean, cell.sd, cell.q05, cell.q50, cell.q95})
          appendCell(out, number);
      }
      out += '\n';
      file.spill();
    }
  }
}

}  // namespace shoal::rt
