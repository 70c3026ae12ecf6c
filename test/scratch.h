// A temporary folder for a test's files.
#pragma once

#include <cstdio>
#include <cstdlib>
#include <filesystem>
#include <stdexcept>
#include <string>

namespace shoal::test {

class Scratch {
 public:
  Scratch() : folder_(std::filesystem::temp_directory_path() / "shoal-test-XXXXXX") {
    if (mkdtemp(folder_.data()) == nullptr) throw std::runtime_error("cannot make " + folder_);
  }
  Scratch(const Scratch&) = delete;
  Scratch& operator=(const Scratch&) = delete;
  ~Scratch() {
    std::error_code ignored;
    std::filesystem::remove_all(folder_, ignored);
  }

  std::string path(const std::string& name = {}) const { return folder_ + "/" + name; }
  bool has(const std::string& name) const { return std::filesystem::exists(path(name)); }

  // Returns the file's path.
  std::string write(const std::string& name, const std::string& text) const {
    std::filesystem::create_directories(std::filesystem::path(path(name)).parent_path());
    FILE* file = open(name, "wb");
    std::fwrite(text.data(), 1, text.size(), file);
    std::fclose(file);
    return path(name);
  }

  std::string read(const std::string& name) const {
    std::string text(std::filesystem::file_size(path(name)), '\0');
    FILE* file = open(name, "rb");
    text.resize(std::fread(text.data(), 1, text.size(), file));
    std::fclose(file);
    return text;
  }

 private:
  FILE* open(const std::string& name, const char* mode) const {
    FILE* file = std::fopen(path(name).c_str(), mode);
    if (file == nullptr) throw std::runtime_error("cannot open " + path(name));
    return file;
  }

  std::string folder_;
};

}  // namespace shoal::test
