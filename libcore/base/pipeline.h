/// Spreads a stream of pieces over threads, and keeps their order.
///
/// Each piece goes through three stages. `fill` takes it from the input, `work` does all that needs
/// no other piece, and `use` passes the result on. Only `work` runs for several pieces at once.
/// Every thread does whichever stage is due, so a piece mostly stays in one core's cache.
#pragma once

#include <cstddef>
#include <functional>
#include <vector>

namespace tracekit {

/// Each stage gets the number of the slot that holds the piece.
struct PipelineStages {
  std::function<bool(size_t)> fill;  ///< False at the end of the input.
  std::function<void(size_t)> work;
  std::function<void(size_t)> use;
};

/// A thread can go on with a second piece while its first waits to be used.
constexpr size_t kSlotsPerThread = 2;

/// Runs the stages on the calling thread, and on up to `threads - 1` others. Another thread starts
/// only while `work` is what holds the others up, so a large `threads` costs no memory by itself.
///
/// An exception is thrown here after the pieces before it were used, just as without threads.
void RunPipeline(size_t threads, const PipelineStages& stages);

/// The same with stages that take a `Slot&`. A slot is used again and again. The caller owns the
/// slots, so that after an exception it still has the pieces that were read ahead.
template <typename Slot, typename Fill, typename Work, typename Use>
void RunPipeline(size_t threads, std::vector<Slot>& slots, const Fill& fill, const Work& work,
                 const Use& use) {
  slots.resize(threads * kSlotsPerThread);
  RunPipeline(threads, {.fill = [&](size_t slot) { return fill(slots[slot]); },
                        .work = [&](size_t slot) { work(slots[slot]); },
                        .use = [&](size_t slot) { use(slots[slot]); }});
}

}  // namespace tracekit
