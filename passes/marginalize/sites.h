// Emits the draws that become beliefs, and the draws and observations that update one.
#pragma once

#include "passes/marginalize/forms.h"

namespace shoal::passes::conjugate {

class Sites {
 public:
  Sites(Weaver& code, Store& store, Forms& forms, const Flow& flow, const Groups& groups)
      : code_(code), store_(store), forms_(forms), flow_(flow), groups_(groups) {}

  bool changes(const Site& site) const { return site.symbolic || flow_.parent(site, kAnyKind); }
  // Whether a rule takes this parameter as it is.
  bool takes(const Site& site, size_t parameter) const;

  // The other parameters, and the value that is observed if any, are concrete. Gives the draw or that value.
  Form emit(const Site& site, const std::vector<Form>& parameters, ir::Value* observed);

  // Each rule tests whether its parent is realised only if that can be so. Tell of the groups for which
  // it can be so, although no realisation was emitted before the rule.
  void finish(const GroupSet& realisedAnywhere);

 private:
  using Plain = std::function<ir::Value*(ir::Value* parent)>;

  ir::Value* varianceOf(ir::Value* sd);
  ir::Value* meet(ir::Value* distribution, ir::Value* observed);
  ir::Value* distribution(std::string_view name, const ir::Values& arguments);
  ir::Value* applyRule(const Pair& pair, const Form& parent, const ir::Values& others, ir::Value* observed,
                       const Plain& plain);
  ir::Value* scaledVector(const Pair& pair, ir::Value* mean, const Form& covariance, ir::Value* observed);
  Form gaussian(GroupId id, const Form& mean, ir::Value* sd, ir::Value* observed);
  Form ownScaleGaussian(GroupId id, const Form& mean, const Form& sd, ir::Value* observed);
  ir::Value* childOf(GroupId id, const Form& mean, ir::Value* sd, ir::Value* scale, ir::Value* observed);
  ir::Value* forecastChild(GroupId id, const ir::Values& forecast, ir::Value* scale, ir::Value* observed);
  ir::Value* childOfBlocks(GroupId id, ir::Value* terms, ir::Value* root, ir::Value* observed);
  ir::Value* blockVector(GroupId id, const Form& mean, ir::Value* root, ir::Value* observed);
  ir::Value* gaussianVector(GroupId id, const Form& mean, ir::Value* covariance, ir::Value* observed);

  Weaver& code_;
  Store& store_;
  Forms& forms_;
  const Flow& flow_;
  const Groups& groups_;
  const Site* site_ = nullptr;
  std::vector<std::pair<GroupId, ir::Op*>> mayBeRealised_;  // constants
};

}  // namespace shoal::passes::conjugate
