// Values as bytes, for an executable's image and for messages between ranks. The same program reads them, so
// they have no version and no checks.
//
// An aggregate is written field by field, so a new field needs nothing here. An archive that derives from
// these can take over a type with a member `special`.
#pragma once

#include <boost/pfr/core.hpp>
#include <cstring>
#include <memory>
#include <string>
#include <string_view>
#include <type_traits>

namespace shoal::rt::bytes {

template <class T>
concept Plain = std::is_trivially_copyable_v<T> && (!std::is_aggregate_v<T> || std::is_union_v<T>);

struct Out {
  std::string text;

  void copy(const void* from, size_t size) { text.append(static_cast<const char*>(from), size); }
};

struct In {
  const char* next;

  void copy(void* to, size_t size) {
    if (size > 0) std::memcpy(to, next, size);
    next += size;
  }
};

// Writes or reads, as the archive has it.
template <class Archive, class T>
void transfer(Archive& archive, T& value) {
  constexpr bool kReads = std::is_base_of_v<In, Archive>;
  if constexpr (requires { archive.special(value); }) {
    archive.special(value);
  } else if constexpr (Plain<T>) {
    archive.copy(&value, sizeof value);  // NOLINT(bugprone-sizeof-expression): an address names its object
  } else if constexpr (requires { value.data(); }) {
    size_t size = value.size();
    transfer(archive, size);
    if constexpr (kReads) value.resize(size);
    if constexpr (Plain<typename T::value_type>) {
      archive.copy(value.data(), size * sizeof(typename T::value_type));
    } else {
      for (auto& element : value) transfer(archive, element);
    }
  } else if constexpr (requires { value.has_value(); }) {
    bool present = value.has_value();
    transfer(archive, present);
    if constexpr (kReads) value = present ? T(std::in_place) : T();
    if (value.has_value()) transfer(archive, *value);
  } else if constexpr (requires { typename T::second_type; }) {
    transfer(archive, value.first);
    transfer(archive, value.second);
  } else {
    boost::pfr::for_each_field(value, [&](auto& field) { transfer(archive, field); });
  }
}

template <class T>
std::string pack(const T& value) {
  Out out;
  transfer(out, value);
  return std::move(out.text);
}

template <class T>
T unpack(const char* bytes) {
  In in{bytes};
  T value{};
  transfer(in, value);
  return value;
}

template <class T>
T unpack(std::string_view bytes) {
  return unpack<T>(std::to_address(bytes.begin()));
}

}  // namespace shoal::rt::bytes
