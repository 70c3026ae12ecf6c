// The shared libraries that compiled code may call: the user's, and then the C library.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "ir/ir.h"

namespace shoal::codegen {

class Libraries {
 public:
  // A name is a file's path, or else one for the dynamic loader to find.
  explicit Libraries(const std::vector<std::string>& names);

  void* find(const char* symbol) const;  // or null
  // Throws, at the first `extern` call whose function is not here.
  void checkExterns(const ir::Module& module) const;
  const std::vector<std::string>& paths() const { return paths_; }  // of the user's, absolute

 private:
  void* open(const std::string& name);

  std::vector<std::shared_ptr<void>> handles_;
  std::vector<std::string> paths_;
};

}  // namespace shoal::codegen
