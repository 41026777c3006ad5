#include "base/pipeline.h"

#include <condition_variable>
#include <deque>
#include <exception>
#include <mutex>
#include <thread>

#include "base/thread.h"

namespace tracekit {
namespace {

/// A short input is done before a thread has started.
constexpr size_t kPiecesBeforeThreads = 4;

class Pipeline {
 public:
  Pipeline(size_t most_threads, const PipelineStages& stages)
      : most_threads_(most_threads), stages_(stages) {}

  void Run() {
    Serve();
    helpers_.clear();  // None is added once the pipeline is over.
    if (failure_) std::rethrow_exception(failure_);
  }

 private:
  using Lock = std::unique_lock<std::mutex>;

  struct Piece {
    size_t slot;
    bool is_ready = false;
    std::exception_ptr failure;
  };

  /// Runs `stage` without the lock, and returns what it throws.
  template <typename Stage>
  static std::exception_ptr Unlocked(Lock& lock, const Stage& stage) {
    std::exception_ptr failure;
    lock.unlock();
    try {
      stage();
    } catch (...) {
      failure = std::current_exception();
    }
    lock.lock();
    return failure;
  }

  size_t threads() const { return helpers_.size() + 1; }
  bool is_over() const { return failure_ || (has_input_ended_ && pieces_.empty()); }
  bool can_use() const { return !is_using_ && !pieces_.empty() && pieces_.front().is_ready; }
  bool can_fill() const {
    return !is_filling_ && !has_input_ended_ && pieces_.size() < threads() * kSlotsPerThread;
  }

  void Serve() {
    Lock lock(mutex_);
    try {
      while (!is_over()) TakeNextStage(lock);
    } catch (...) {  // There was no room for a thread, or for the queue.
      failure_ = std::current_exception();
    }
    changed_.notify_all();
  }

  void TakeNextStage(Lock& lock) {
    if (can_use()) {
      Use(lock);
    } else if (can_fill()) {
      FillAndWork(lock);
    } else {
      ++waiting_threads_;
      changed_.wait(lock);
      --waiting_threads_;
    }
  }

  /// The slot that was used last is the most likely to be in a cache still.
  size_t TakeSlot() {
    if (free_slots_.empty()) return slots_ever_taken_++;
    const size_t slot = free_slots_.back();
    free_slots_.pop_back();
    return slot;
  }

  void FillAndWork(Lock& lock) {
    const size_t slot = TakeSlot();
    bool is_filled = false;
    is_filling_ = true;
    const std::exception_ptr failure = Unlocked(lock, [&] { is_filled = stages_.fill(slot); });
    is_filling_ = false;
    has_input_ended_ = !is_filled;
    if (failure) pieces_.push_back({slot, true, failure});
    if (!is_filled || failure_) return;

    Piece& piece = pieces_.emplace_back(Piece{slot});  // A deque never moves it.
    ShareNextFill();
    const std::exception_ptr failure_of_work = Unlocked(lock, [&] { stages_.work(slot); });
    piece.failure = failure_of_work;
    piece.is_ready = true;
  }

  void ShareNextFill() {
    ++filled_pieces_;
    if (waiting_threads_ > 0) {
      if (can_fill()) changed_.notify_one();
    } else if (!is_using_ && filled_pieces_ > kPiecesBeforeThreads && threads() < most_threads_) {
      std::jthread& helper = helpers_.emplace_back();
      helper = StartThread([this] { Serve(); });
    }
  }

  void Use(Lock& lock) {
    const Piece piece = pieces_.front();
    is_using_ = true;
    // Waking a thread is slow, so a full queue is first left to drain by half.
    if (can_fill() && 2 * pieces_.size() <= threads() * kSlotsPerThread) changed_.notify_one();
    const std::exception_ptr failure =
        piece.failure ? piece.failure : Unlocked(lock, [&] { stages_.use(piece.slot); });
    is_using_ = false;
    if (failure) failure_ = failure;
    pieces_.pop_front();
    free_slots_.push_back(piece.slot);
  }

  size_t most_threads_;
  const PipelineStages& stages_;

  std::mutex mutex_;
  std::condition_variable changed_;
  std::deque<Piece> pieces_;  ///< Filled and not yet used, in the input's order.
  std::vector<size_t> free_slots_;
  size_t slots_ever_taken_ = 0;
  size_t filled_pieces_ = 0;
  size_t waiting_threads_ = 0;
  bool is_filling_ = false;
  bool is_using_ = false;
  bool has_input_ended_ = false;
  std::exception_ptr failure_;
  std::vector<std::jthread> helpers_;
};

}  // namespace

void RunPipeline(size_t threads, const PipelineStages& stages) { Pipeline(threads, stages).Run(); }

}  // namespace tracekit
