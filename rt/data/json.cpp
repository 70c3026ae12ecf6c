#include "rt/data/json.h"

// RapidJSON 1.1 adds to a null pointer to find that its stack is empty.
#pragma clang attribute push(__attribute__((no_sanitize("pointer-overflow"))), apply_to = function)
#include <rapidjson/error/en.h>
#include <rapidjson/memorystream.h>
#include <rapidjson/reader.h>
#pragma clang attribute pop

#include <new>

#include "support/format.h"

namespace shoal::rt::data {
namespace {

// RapidJSON's own allocator returns null when memory runs out, and its reader does not look.
struct Allocator {
  static void* Realloc(void* block, size_t /*oldSize*/, size_t size) {
    void* grown = std::realloc(block, size);
    if (grown == nullptr) throw std::bad_alloc();
    return grown;
  }
  static void Free(void* block) { std::free(block); }
};

class Handler : public rapidjson::BaseReaderHandler<rapidjson::UTF8<>, Handler> {
 public:
  Handler(Document& document, const rapidjson::MemoryStream& stream) : document_(document), stream_(stream) {}

  bool Null() {
    document_.addNull(scalar());
    return true;
  }
  bool Bool(bool value) {
    document_.addBool(scalar(), value);
    return true;
  }
  bool RawNumber(const char* /*digits*/, rapidjson::SizeType /*length*/, bool /*copy*/) {
    const size_t start = scalar();
    if (!document_.addNumber(start, document_.source.text.substr(start, end_ - start))) {
      document_.source.fail(start, "this number is too large for a real");
    }
    return true;
  }
  bool String(const char* text, rapidjson::SizeType length, bool /*copy*/) {
    document_.addString(scalar(), document_.keep({text, length}));
    return true;
  }
  bool StartObject() { return open(Document::Kind::Object); }
  bool StartArray() { return open(Document::Kind::Array); }
  bool EndObject(rapidjson::SizeType /*members*/) { return close(); }
  bool EndArray(rapidjson::SizeType /*elements*/) { return close(); }

 private:
  // The reader does not say where a token starts, but only punctuation lies between it and the last.
  size_t tokenStart() const { return document_.source.text.find_first_not_of(" \t\r\n,:", end_); }
  size_t scalar() {
    const size_t start = tokenStart();
    end_ = stream_.Tell();
    return start;
  }
  bool open(Document::Kind kind) {
    end_ = tokenStart() + 1;
    document_.open(kind, end_ - 1);
    return true;
  }
  bool close() {
    end_ = tokenStart() + 1;
    document_.close();
    return true;
  }

  Document& document_;
  const rapidjson::MemoryStream& stream_;
  size_t end_ = 0;  // of the last token
};

}  // namespace

Document readJson(const Source& source) {
  // Numbers arrive as text, since std::from_chars rounds correctly and RapidJSON 1.1 does not always.
  constexpr unsigned kFlags =
      rapidjson::kParseIterativeFlag | rapidjson::kParseNumbersAsStringsFlag | rapidjson::kParseNanAndInfFlag;
  Document document(source);
  rapidjson::MemoryStream stream(source.text.data(), source.text.size());
  Handler handler(document, stream);
  rapidjson::GenericReader<rapidjson::UTF8<>, rapidjson::UTF8<>, Allocator> reader;
  if (const rapidjson::ParseResult result = reader.Parse<kFlags>(stream, handler); !result) {
    const bool cut = result.Offset() > 0 && result.Offset() >= source.text.size();
    if (cut) source.fail(result.Offset(), "this is not valid JSON: The text ends too soon.");
    source.fail(result.Offset(), format("this is not valid JSON: {}", GetParseError_En(result.Code())),
                "JSON has no comments, single quotes, NA, None or True, and no comma after a last item");
  }
  return document;
}

bool isUtf8(std::string_view text) {
  struct {
    void Put(char /*byte*/) {}
  } nowhere;
  rapidjson::MemoryStream stream(text.data(), text.size());
  while (stream.Tell() < text.size()) {
    if (!rapidjson::UTF8<>::Validate(stream, nowhere)) return false;
  }
  return true;
}

}  // namespace shoal::rt::data
