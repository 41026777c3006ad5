#include "base/near_sort.h"

#include "support.h"

namespace tracekit {
namespace {

TEST_CASE("a list that is nearly sorted gets the order of a stable sort") {
  testing::Random random(1);
  const auto has_lower_key = [](const auto& left, const auto& right) {
    return left.first < right.first;
  };
  for (int round = 0; round < 600; ++round) {
    const int64_t spread = round % 2 == 0 ? 2 : 100;
    std::vector<std::pair<int64_t, int64_t>> list;
    list.reserve(static_cast<size_t>(round));
    for (int64_t i = 0; i < round; ++i)
      list.emplace_back(
          round % 4 == 0 ? i % ((round / (1 + (round % 7))) + 1) : i + random.Between(0, spread),
          i);
    auto expected = list;
    std::ranges::stable_sort(expected, has_lower_key);
    SortNearlySorted(list, has_lower_key);
    CHECK(list == expected);
  }
}

}  // namespace
}  // namespace tracekit
