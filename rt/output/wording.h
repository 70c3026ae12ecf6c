// Figures and phrases that the table, the page and the files share.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "rt/output/results.h"

namespace shoal::rt {

// Down to the first digit of its error. An error of 0 means exact, and
// NaN unknown.
std::string figure(double value, double error);
std::string percentage(double probability, double ess, bool exact);

std::string_view nameOf(Method method);
std::string_view nameOf(Assertion::Verdict verdict);
std::string placeOf(const Schema& schema, Location where);       // "file:line", or empty
std::string commandLine(const std::vector<std::string>& words);  // quoted for a shell

// The method and effort, the evidence, the chains' rates and the time: a line for each.
std::vector<std::string> describeRun(const Results& results);
std::string describe(const Schema& schema, const Assertion& assertion);

// The figures of a variable, under headings that suit the whole summary.
class TableColumns {
 public:
  explicit TableColumns(const Results& results);
  std::vector<std::string> headings() const;
  std::vector<std::string> cells(const Variable& variable) const;

 private:
  bool rHat_;
  bool present_;
  bool marks_;
};

}  // namespace shoal::rt
