// The shared libraries that compiled code may call: the user's, and then the C library.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "support/diagnostic.h"

namespace shoal::rt {

struct ExternFunction {
  std::string name;
  Location where;  // of a call
};

class Libraries {
 public:
  // A name is a file's path, or else one for the dynamic loader to find.
  explicit Libraries(const std::vector<std::string>& names);

  void* find(const char* symbol) const;                 // or null
  void* require(const ExternFunction& function) const;  // throws Error unless it is here, and is a function
  const std::vector<std::string>& paths() const { return paths_; }  // of the user's, absolute

 private:
  void* open(const std::string& name);

  std::vector<std::shared_ptr<void>> handles_;
  std::vector<std::string> paths_;
};

}  // namespace shoal::rt
