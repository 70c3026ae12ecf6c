#include <rapidcheck.h>

#include <random>
#include <thread>

#include "rt/heap/memory.h"
#include "test/engine/kit.h"

namespace shoal::rt::test {
namespace {

using Heap = LeakChecked;

// An array of (string, int) beside what it should hold.
struct Version {
  Handle array{shoal_array_new(0, 2, 1, ObjectKind::Array)};
  std::vector<int64_t> expected;

  static void write(Word* element, int64_t value) {
    element[0].object = makeString(std::to_string(value));
    element[1].integer = value;
  }
  void push(int64_t value) {
    Word* element = nullptr;
    array = Handle(shoal_array_push(takeArray(array), &element));
    write(element, value);
    expected.push_back(value);
  }
  void store(size_t index, int64_t value) {
    Word* element = nullptr;
    array = Handle(shoal_array_update(nullptr, 0, takeArray(array), int64_t(index), &element));
    release(element[0].object);
    write(element, expected[index] = value);
  }
  void pop() {
    array = Handle(shoal_array_pop(takeArray(array)));
    expected.pop_back();
  }
  bool holds() const {
    if (lengthOf(array.array()) != int64_t(expected.size())) return false;
    for (size_t i = 0; i < expected.size(); ++i) {
      const Word* element = shoal_array_element(nullptr, 0, array.array(), int64_t(i));
      if (element[1].integer != expected[i] || textOf(element[0].object) != std::to_string(expected[i]))
        return false;
    }
    return true;
  }
};

TEST_F(Heap, SharedArraysBehaveAsVectors) {
  EXPECT_TRUE(rc::check([](uint64_t seed) {
    std::mt19937_64 random(seed);
    std::vector<Version> versions(3);
    int64_t next = 0;
    for (int step = 0; step < 60; ++step) {
      Version& version = versions[random() % versions.size()];
      const uint64_t action = random() % 6;
      if (action == 0) version.array = Handle(shoal_array_flat(takeArray(version.array), random() % 2));
      if (action == 1) version = Version(versions[random() % versions.size()]);
      for (uint64_t times = 1 + random() % (random() % 4 ? 20 : 400); times > 0; --times) {
        if (action == 2 || action == 3) version.push(++next);
        if (action == 4 && !version.expected.empty())
          version.store(random() % version.expected.size(), ++next);
        if (action == 5 && !version.expected.empty()) version.pop();
      }
      if (step % 10 == 9) RC_ASSERT(std::ranges::all_of(versions, &Version::holds));
    }
  }));
}

TEST_F(Heap, UpdatingALongSharedArrayCopiesLittle) {
  Version version;
  for (int i = 0; i < 70'000; ++i) version.push(i);
  std::vector<Handle> older;
  const size_t before = memoryInUse();
  for (int i = 0; i < 500; ++i) {
    older.push_back(version.array);
    version.store(size_t(i) * 139, -i);
    version.push(i);
  }
  EXPECT_LT(memoryInUse(), before + 500 * 4096 + 2 * kHugePage);  // whole copies would take 500 MB
  EXPECT_TRUE(version.holds());
  EXPECT_EQ(elementOf(older.front().array(), 139)[1].integer, 139);
}

TEST_F(Heap, ManyUnsharedUpdatesMakeAnArrayFlatAgain) {
  Version version;
  for (int i = 0; i < 1000; ++i) version.push(i);
  const Version other = version;
  version.store(0, 7);
  EXPECT_GT(version.array.array()->start, 0U);
  for (int i = 0; i < 1000; ++i) version.store(i, 7);
  EXPECT_EQ(version.array.array()->start, 0U);
  EXPECT_TRUE(version.holds() && other.holds());
}

TEST_F(Heap, AnIndexOutOfRangeNamesTheLength) {
  Version version;
  for (int i = 0; i < 3; ++i) version.push(i);
  Lane lane{.site = line(9)};
  try {
    shoal_array_element(&lane, 0, version.array.array(), 3);
    FAIL();
  } catch (const Error& error) {
    EXPECT_STREQ(error.what(), "index 3 is out of range for an array of length 3");
    EXPECT_EQ(error.diagnostics[0].where.line, 9U);
  }
  EXPECT_THROW(shoal_array_element(&lane, 0, version.array.array(), -1), Error);
}

Handle listOf(int length, int64_t last = 0) {
  Handle list(makeSum(0, std::array{integer(last)}, 0));
  for (int i = 0; i < length; ++i) list = Handle(makeSum(1, std::array{give(list), integer(i)}, 1));
  return list;
}

TEST_F(Heap, DeepValuesAreComparedAndFreedWithoutRecursion) {
  const Handle list = listOf(1'000'000);
  EXPECT_TRUE(equalValues(list.get(), listOf(1'000'000).get()));
  EXPECT_FALSE(equalValues(list.get(), listOf(1'000'000, 1).get()));
}

TEST_F(Heap, HashAndEqualityIgnoreTheFormOfAnArray) {
  Version flat, trie;
  for (int i = 0; i < 300; ++i) {
    const Handle sharer = trie.array;
    flat.push(i);
    trie.push(i);
  }
  ASSERT_GT(trie.array.array()->start, 0U);
  EXPECT_TRUE(equalValues(flat.array.get(), trie.array.get()));
  EXPECT_EQ(hashValue(flat.array.get()), hashValue(trie.array.get()));
  trie.store(17, 18);
  EXPECT_FALSE(equalValues(flat.array.get(), trie.array.get()));
  EXPECT_NE(hashValue(flat.array.get()), hashValue(trie.array.get()));
}

TEST_F(Heap, ObjectsFreedByAnotherThreadAreReused) {
  size_t afterFirst = 0;
  for (int round = 0; round < 40; ++round) {
    std::thread([list = listOf(20'000)]() mutable { list = {}; }).join();
    if (round == 0) afterFirst = memoryInUse();
  }
  EXPECT_LE(memoryInUse(), afterFirst + 2 * kHugePage);
}

TEST_F(Heap, AnImmortalValueIsCopiedOnWrite) {
  Version constant;
  constant.push(1);
  shoal_make_immortal(constant.array.get());
  Version copy = constant;
  copy.store(0, 2);
  EXPECT_TRUE(constant.holds() && copy.holds());
  EXPECT_EQ(elementOf(constant.array.array(), 0)->object->count, kImmortal);
}

TEST_F(Heap, Strings) {
  const Handle text(makeString("σ2")), number(shoal_real_text(nullptr, 0.1));
  const Handle joined(shoal_string_join(nullptr, text.get(), number.get()));
  const std::string_view view = textOf(joined.get());
  EXPECT_EQ(std::string_view(view.data(), view.size() + 1), std::string("σ20.1") + '\0');
  EXPECT_EQ(shoal_string_length(nullptr, joined.get()), 5);
  EXPECT_EQ(shoal_string_compare(nullptr, number.get(), text.get()), -1);
  EXPECT_EQ(shoal_string_compare(nullptr, text.get(), text.get()), 0);
}

}  // namespace
}  // namespace shoal::rt::test
