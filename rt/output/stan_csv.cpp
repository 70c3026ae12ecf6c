#include <algorithm>

#include "rt/output/draws.h"
#include "rt/output/flat_row.h"
#include "rt/output/resampled.h"
#include "rt/output/wording.h"
#include "rt/summary/value_text.h"
#include "support/format.h"

namespace shoal::rt {
namespace {

constexpr size_t kFewestEnumeratedRows = 10'000;

// Readers ask for CmdStan's own settings, so the method is given as its sampler without adaptation.
// CmdStanPy refuses a warm-up of 0, and before version 1.3 a header without a metric.
void writeHeader(std::string& out, const Results& results, size_t rows, size_t id, const FlatRow& row) {
  const std::vector<SourceFile>& files = results.schema.files;
  std::string model = files.empty() ? "model" : std::filesystem::path(files.front().path).stem().string();
  std::ranges::replace_if(model, [](char c) { return std::isalnum(uint8_t(c)) == 0; }, '_');
  out += format(
      "# stan_version_major = 2\n# stan_version_minor = 36\n# stan_version_patch = 0\n"
      "# model = {}_model\n# method = sample\n#   sample\n#     num_samples = {}\n#     num_warmup = {}\n"
      "#     save_warmup = 0\n#     thin = 1\n#     algorithm = fixed_param\n#     metric = unit_e\n# id = "
      "{}\n"
      "# random\n#   seed = {}\n# shoal_method = {}\nlp__",
      model, rows, std::max<int64_t>(results.outcome.warmup, 1), id, results.run.seed,
      nameOf(results.outcome.method));
  row.appendNames(out);
  out += '\n';
}

void writeFooter(std::string& out, double seconds) {
  out += format(
      "# \n#  Elapsed Time: 0 seconds (Warm-up)\n#                {0:.3f} seconds (Sampling)\n"
      "#                {0:.3f} seconds (Total)\n# \n",
      seconds);
}

void writeChains(const std::function<StagedFile&(size_t)>& open, const Results& results,
                 const Layouts& layouts, FlatRow& row) {
  const std::vector<Draws>& chains = results.outcome.sweeps;
  size_t rows = SIZE_MAX;  // readers need chains of one length, which a partial run may not have
  for (const Draws& chain : chains) rows = std::min(rows, chain.weights.size());
  NumberText lp;
  for (size_t c = 0; c < chains.size(); ++c) {
    StagedFile& file = open(c);
    std::string& out = file.text();
    writeHeader(out, results, rows, c + 1, row);
    std::vector<Cursor> cursors = Cursor::atStartOf(chains[c].leaves);
    for (size_t draw = 0; draw < rows; ++draw) {
      out += lp.of({.real = chains[c].lp.empty() ? 0 : chains[c].lp[draw]}, true);
      row.append(out, {layouts.inLeafOrder(), nullptr, cursors.data(), draw});
      out += '\n';
      file.spill();
    }
    writeFooter(out, results.outcome.seconds);
    file.close();
  }
}

void writeResampled(StagedFile& file, const Results& results, const Layouts& layouts, FlatRow& row) {
  const Outcome& outcome = results.outcome;
  size_t rows = 0;
  for (const Draws& draws : outcome.sweeps) rows += std::max(draws.weights.size(), size_t(outcome.particles));
  if (outcome.method == Method::Enumerate) rows = std::max(rows, kFewestEnumeratedRows);
  rows = std::min(rows, mostDrawsInFile(results));
  std::string& out = file.text();
  writeHeader(out, results, rows, 1, row);

  std::string line;
  forEachResampled(results, layouts, rows, [&](size_t, const Value& draw, size_t copies) {
    row.append(line = "0", draw);
    line += '\n';
    for (; copies > 0; --copies) {
      out += line;
      file.spill();
    }
  });
  writeFooter(out, outcome.seconds);
}

}  // namespace

void writeStanCsv(const std::function<StagedFile&(size_t)>& open, const Results& results) {
  const Layouts layouts(results.schema);
  FlatRow row(layouts, results.outcome);
  if (results.outcome.chains) {
    writeChains(open, results, layouts, row);
  } else {
    writeResampled(open(0), results, layouts, row);
  }
}

bool csvLeavesOut(const Schema& schema, Schema::TypeId id) {
  using Kind = Schema::Kind;
  const Schema::Type& type = schema.types[id];
  if (type.kind == Kind::Array || type.kind == Kind::Optional) return csvLeavesOut(schema, type.element);
  return type.kind == Kind::String || type.kind == Kind::Sum ||
         std::ranges::any_of(type.fields,
                             [&](const Schema::Field& field) { return csvLeavesOut(schema, field.type); });
}

}  // namespace shoal::rt
