// A value as text: JSON in the form that --data accepts, or the notation of a model's source.
#pragma once

#include <span>
#include <string>
#include <string_view>

#include "rt/summary/value.h"

namespace shoal::rt {

enum class Notation : uint8_t { Json, Source, Exact /* as Source, with all the digits of a real */ };

// Shared parts are written each time they occur, so a small value can have an enormous text. If this one
// passes `limit` bytes, it stops there and returns false. Functions and distributions are written as null.
bool appendValue(std::string& out, const Layouts& layouts, Schema::TypeId type, Value value,
                 Notation notation, size_t limit);

constexpr size_t kLongestValue = size_t{1} << 30;

// The value with these leaves. Throws Error past kLongestValue.
std::string valueAsJson(const Schema& schema, Schema::TypeId type, std::span<const Word> leaves);

// In quotes. Every control character is escaped, so the result is also safe on a terminal.
void appendJsonString(std::string& out, std::string_view text);

// The same text with its control characters escaped.
std::string withoutControls(std::string_view text);

// The shortest text that reads back as the same number; "NaN", "Inf" and "-Inf" are strings.
void appendJsonNumber(std::string& out, double number);

}  // namespace shoal::rt
