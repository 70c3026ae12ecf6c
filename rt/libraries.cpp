#include "rt/libraries.h"

#include <dlfcn.h>
#include <gnu/lib-names.h>
#include <link.h>

#include <filesystem>

#include "support/format.h"

namespace shoal::rt {
namespace {

// A function that the loader chose for this CPU has no symbol of its own, so this asks the opposite.
bool isData(void* address) {
  Dl_info place;
  ElfW(Sym)* symbol = nullptr;
  return dladdr1(address, &place, reinterpret_cast<void**>(&symbol), RTLD_DL_SYMENT) == 0 ||
         (symbol && ELF64_ST_TYPE(symbol->st_info) == STT_OBJECT);
}

}  // namespace

Libraries::Libraries(const std::vector<std::string>& names) {
  for (const std::string& name : names) {
    if (name.empty()) throw Error({}, "the name of a library to link is empty");
    std::error_code absent;
    const bool isFile = std::filesystem::exists(name, absent);
    link_map* loaded = nullptr;
    dlinfo(open(isFile ? std::filesystem::absolute(name).string() : name), RTLD_DI_LINKMAP, &loaded);
    paths_.push_back(std::filesystem::absolute(loaded->l_name));
  }
  open(LIBMVEC_SO);  // which brings libm and libc
}

void* Libraries::open(const std::string& name) {
  void* handle = dlopen(name.c_str(), RTLD_NOW | RTLD_LOCAL);
  if (!handle) throw Error({}, format("cannot load the library '{}': {}", name, dlerror()));
  return handles_.emplace_back(handle, dlclose).get();
}

void* Libraries::find(const char* symbol) const {
  for (const auto& handle : handles_)
    if (void* address = dlsym(handle.get(), symbol)) return address;
  return nullptr;
}

void* Libraries::require(const ExternFunction& function) const {
  const auto& [name, where] = function;
  void* address = find(name.c_str());
  if (!address)
    throw Error(where, format("no library defines the extern function '{}'", name),
                "name the shared library that has it with --link");
  if (isData(address)) throw Error(where, format("the extern '{}' is a variable, not a function", name));
  return address;
}

}  // namespace shoal::rt
