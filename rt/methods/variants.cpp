// Which variants of a model each method runs. Switches that would change nothing keep their defaults, so that
// a built executable holds few.
#include "rt/inference.h"

namespace shoal::rt {

std::vector<Variant> variantsFor(const Schema& schema, const Settings& settings) {
  using Form = Variant::Form;
  bool someMoved = false;
  bool freeMoved = false;
  bool fixedMoved = false;
  bool fixedOther = false;
  for (size_t index = 0; index < schema.parameters.size(); ++index) {
    const bool moved = schema.parameters[index].moved;
    const bool fixed = index < settings.fixed.size() && settings.fixed[index];
    someMoved |= moved;
    freeMoved |= moved && !fixed;
    (moved ? fixedMoved : fixedOther) |= fixed;
  }
  const bool conditional = settings.method >= Method::Pg;
  const bool walks = freeMoved && (conditional || settings.method == Method::Pmmh);

  const auto variant = [&](Form form) {
    Variant made = settings.passes;
    made.form = form;
    made.vectorize |= !made.hasPopulation();
    made.binds = someMoved && (walks || !freeMoved);
    made.fixes = fixedOther || (fixedMoved && !made.binds);
    made.ancestors = settings.method == Method::Pgas;
    return made;
  };
  std::vector<Variant> variants;
  if (conditional) {
    variants = {variant(Form::Conditional), variant(Form::Replay)};
  } else {
    variants = {variant(settings.method == Method::Lmh         ? Form::Replay
                        : settings.method == Method::Enumerate ? Form::Enumerated
                                                               : Form::Population)};
  }
  if (walks) variants.push_back({.form = Form::Prior, .lazy = false, .marginalize = false});
  return variants;
}

}  // namespace shoal::rt
