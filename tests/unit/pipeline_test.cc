#include "base/pipeline.h"

#include <atomic>
#include <chrono>
#include <stdexcept>
#include <thread>

#include "support.h"

namespace tracekit::testing {
namespace {

TEST_CASE("a pipeline keeps the order, and passes on the first error of any stage") {
  constexpr int kPieces = 300;
  constexpr int kBadPiece = 200;
  for (const size_t threads : {1U, 2U, 7U}) {
    for (const std::string bad_stage : {"none", "fill", "work", "use"}) {
      const auto fail_if = [&bad_stage](std::string_view stage, int piece) {
        if (stage == bad_stage && piece >= kBadPiece)
          throw std::runtime_error(std::to_string(piece));
      };
      int filled = 0;
      std::vector<int> used;
      std::vector<int> slots;
      const auto fill = [&](int& slot) {
        fail_if("fill", filled);
        slot = filled++;
        return slot < kPieces;
      };
      const auto work = [&](int& slot) {
        if (slot % 7 == 0) std::this_thread::yield();
        fail_if("work", slot);
        slot = -slot;
      };
      const auto use = [&](int slot) {
        fail_if("use", -slot);
        used.push_back(-slot);
      };
      if (bad_stage == "none") {
        RunPipeline(threads, slots, fill, work, use);
      } else {
        CHECK_THROWS_WITH(RunPipeline(threads, slots, fill, work, use), "200");
      }
      REQUIRE(std::ssize(used) == (bad_stage == "none" ? kPieces : kBadPiece));
      for (size_t i = 0; i < used.size(); ++i) REQUIRE(used[i] == static_cast<int>(i));
    }
  }
}

TEST_CASE("a pipeline whose work is slow takes all its threads, and no more") {
  constexpr int kThreads = 6;
  std::atomic<int> working = 0;
  std::atomic<bool> has_had_all = false;
  std::atomic<bool> has_had_more = false;
  int pieces_left = 5000;
  RunPipeline(kThreads, {.fill =
                             [&](size_t /*slot*/) {
                               pieces_left -= has_had_all ? 200 : 1;
                               return pieces_left > 0;
                             },
                         .work =
                             [&](size_t /*slot*/) {
                               const int now = ++working;
                               if (now == kThreads) has_had_all = true;
                               if (now > kThreads) has_had_more = true;
                               std::this_thread::sleep_for(std::chrono::milliseconds(2));
                               --working;
                             },
                         .use = [](size_t /*slot*/) {}});
  CHECK(has_had_all.load());
  CHECK_FALSE(has_had_more.load());
}

}  // namespace
}  // namespace tracekit::testing
