#include <algorithm>
#include <array>
#include <stdexcept>

#include "base/decimal.h"
#include "base/diagnostic_codes.h"
#include "base/find_byte.h"
#include "base/name_filter.h"
#include "base/ordered_map.h"
#include "base/sort.h"
#include "base/spool.h"
#include "base/text.h"
#include "base/text_cache.h"
#include "base/units.h"
#include "base/utf8.h"
#include "support.h"

namespace tracekit::testing {
namespace {

TEST_CASE("the byte finder agrees with find_first_of at every length") {
  Random random(1);
  for (size_t length = 0; length < 2000; ++length) {
    const std::string text = random.Text("abcdefghijklmnopqrstuvwxyz\x80\xff,\"", length % 70);
    CHECK(FindFirstOf(text, ',', '"') == std::min(text.find_first_of(",\""), text.size()));
  }
}

TEST_CASE("natural order compares digits by value and is a total order") {
  CHECK(CompareNaturally("rank2", "rank10") < 0);
  CHECK(CompareNaturally("a99999999999999999999", "a100000000000000000000") < 0);
  Random random(2);
  std::vector<std::string> names(300);
  for (std::string& name : names) name = random.Text("001a-", random.Below(5));
  std::ranges::sort(names, [](const auto& a, const auto& b) { return CompareNaturally(a, b) < 0; });
  for (size_t i = 0; i < names.size(); ++i) {
    CHECK(
        std::all_of(names.begin() + static_cast<ptrdiff_t>(i), names.end(), [&](const auto& later) {
          return later == names[i] || CompareNaturally(names[i], later) < 0;
        }));
  }
}

TEST_CASE("every code point survives encoding, and malformed sequences are refused") {
  for (char32_t c = 0; c <= 0x10FFFF; c += 0x3F) {
    std::string encoded;
    AppendUtf8(encoded, c);
    std::string_view rest = encoded;
    const bool is_surrogate = c >= 0xD800 && c <= 0xDFFF;
    REQUIRE((TakeCodePoint(rest) == c) == !is_surrogate);
  }
  for (const char* const bad : {"\xC0\x80", "\xE2\x82", "\xF4\x90\x80\x80", "\x80", "\xFF"}) {
    CHECK_FALSE(IsUtf8(bad));
  }
  CHECK(Ellipsize("演算子の名前", 6) == "演算…");
}

TEST_CASE("a byte beyond ASCII is found at every place in text of every length") {
  for (size_t length = 0; length < 40; ++length) {
    REQUIRE(IsAscii(std::string(length, '~')));
    for (size_t at = 0; at < length; ++at)
      REQUIRE_FALSE(IsAscii(std::string(length, '~').replace(at, 1, "\x80")));
  }
}

TEST_CASE("control characters are C0, C1, line separators, and changes of direction") {
  for (char32_t c = 0; c <= 0xFFFF; ++c) {
    const bool is_control = c < 0x20 || (c >= 0x7F && c <= 0x9F) || (c >= 0x2028 && c <= 0x202E) ||
                            (c >= 0x2066 && c <= 0x2069);
    if (IsControl(c) != is_control) FAIL("code point ", static_cast<uint32_t>(c));
  }
}

TEST_CASE("widths are those of a terminal") {
  CHECK(DisplayWidth("größe µs → █▏…") == 14);
  CHECK(DisplayWidth("演算한😀") == 8);
  CHECK(DisplayWidth("e\u0301") == 1);
}

TEST_CASE("a stored code may be unknown, and outlives the text that it was made from") {
  const DiagnosticCode unknown = DiagnosticCode::FromStored(std::string("from_a_later_release"));
  CHECK(std::string_view(unknown) == "from_a_later_release");
  CHECK((unknown != "added_up"));
  CHECK((DiagnosticCode::FromStored("added_up") == "added_up"));
}

TEST_CASE("readable units have three digits and never show a full step") {
  CHECK(ReadableDuration(1'240'000) == "1.24 ms");
  CHECK(ReadableDuration(999'900) == "1.00 ms");
  CHECK(ReadableDuration(-870) == "-870 ns");
  CHECK(ReadableBytes(1023) == "1023 B");
  CHECK(ReadableBytes(3.2 * 1024 * 1024 * 1024) == "3.20 GiB");
}

TEST_CASE("a spool reads back any range, in its file or in its buffer") {
  Random random(3);
  Spool spool;
  std::string expected;
  while (expected.size() < 2 * Spool::kBufferBytes) {
    const std::string piece = random.Text("abcdef", random.Below(90'000));
    spool.Append(piece);
    expected += piece;
    std::string read(random.Below(300'000), '\0');
    const size_t offset = random.Below(expected.size());
    const std::string wanted = expected.substr(offset, read.size());
    read.resize(spool.ReadAt(offset, read));
    REQUIRE((read == wanted));
  }
}

TEST_CASE("the text cache never gives a wrong text, also after it starts over") {
  TextCache cache;
  const std::string padding(TextCache::kMaxTextBytes / 3000, 'x');
  Random random(4);
  int hits = 0;
  for (int i = 0; i < 10'000; ++i) {
    const std::string key = std::to_string(random.Below(5000));
    if (const auto text = cache.Find(FingerprintOf(key))) {
      REQUIRE((*text == key + padding));
      ++hits;
    } else {
      cache.Add(FingerprintOf(key), key + padding);
    }
  }
  CHECK(hits > 1000);
}

TEST_CASE("parallel work gives its results in order, up to its first error") {
  const auto produce = [](size_t i) {
    if (i >= 70) throw std::runtime_error(std::to_string(i));
    return i;
  };
  for (size_t jobs = 1; jobs < 6; ++jobs) {
    size_t next = 0;
    CHECK_THROWS_WITH(OrderedMap(100, jobs, produce, [&](size_t i) { CHECK(i == next++); }), "70");
    CHECK(next == 70);
  }
}

TEST_CASE("the sort of lists agrees with std::stable_sort") {
  Random random(1);
  for (size_t size = 0; size < 100; ++size) {
    std::vector<std::pair<size_t, size_t>> list(size);
    for (size_t i = 0; i < size; ++i) list[i] = {random.Below(10), i};
    auto expected = list;
    std::ranges::stable_sort(expected, std::greater(), &std::pair<size_t, size_t>::first);
    SortList(list, std::greater(), &std::pair<size_t, size_t>::first);
    CHECK(list == expected);
  }
}

TEST_CASE("wildcards match as the same regular expression does") {
  Random random(1);
  for (int round = 0; round < 2000; ++round) {
    const std::string pattern = random.Text("ab*", random.Below(6));
    const std::string name = random.Text("ab", random.Below(7));
    const NameFilter expression = CompileFilter("", "^" + ReplaceAll(pattern, "*", ".*") + "$");
    CHECK(MatchesWildcards(pattern, name) == expression(name));
  }
}

TEST_CASE("the radix sort agrees with std::sort") {
  Random random(1);
  for (size_t bits = 0; bits < 63; ++bits) {
    std::vector<int64_t> integers(random.Below(1000));
    for (int64_t& integer : integers)
      integer =
          random.Between(-1, 1) * ((int64_t{1} << random.Below(bits + 1)) - random.Between(0, 1));
    if (bits % 9 == 8) integers.insert(integers.end(), {INT64_MAX, INT64_MIN});
    std::vector<int64_t> expected = integers;
    std::ranges::sort(expected);
    SortIntegers(integers);
    CHECK((integers == expected));
  }
}

TEST_CASE(
    "a plain decimal number is scaled like the same with an exponent, which takes the general "
    "way") {
  Random random(1);
  for (int round = 0; round < 2000; ++round) {
    std::string text = random.Text("0123456789", 1 + random.Below(20));
    if (round % 2 == 0) text += "." + random.Text("059", random.Below(6));
    const auto decimals = static_cast<int>(random.Below(7));
    REQUIRE((ParseScaled(text, decimals) == ParseScaled(text + "e0", decimals)));
  }
}

}  // namespace
}  // namespace tracekit::testing
