#include "report_cache.h"

#include <fmt/format.h>

#include <algorithm>
#include <chrono>
#include <condition_variable>
#include <thread>
#include <utility>

#include "fields.h"
#include "steps.h"

namespace tracekit::view {
namespace {

constexpr size_t kMostBytes = size_t{2} << 30;
constexpr size_t kMostReports = 512;
constexpr size_t kMostSpareFrames = 96;
constexpr size_t kMostHolders = 32;  ///< A page that has crashed never lets go.
constexpr size_t kMostCancelled = 32;
constexpr uint32_t kMostRows = 20'000'000;
constexpr uint32_t kFirstRows = 1000;

/// A table that is read within this time is never shown in part.
constexpr std::chrono::milliseconds kPatience(150);

class TooManyRows : public std::exception {};

/// `on_first_rows` gets the start of a long table.
FramePointer ReadFrame(const Table& table, Diagnostics& diagnostics,
                       const std::function<void(FramePointer)>& on_first_rows) {
  FrameBuilder whole(table);
  FrameBuilder start(table);
  try {
    table.rows([&](Row row) {
      if (whole.size() == kMostRows) throw TooManyRows();
      whole.Append(row);
      if (start.size() == kFirstRows) return;
      start.Append(row);
      if (start.size() == kFirstRows) on_first_rows(start.Finish());
    });
  } catch (const TooManyRows&) {
    diagnostics.push_back({Severity::kLoss, "too_many_rows", "",
                           fmt::format("only the first {} rows of '{}' are shown (choose some "
                                       "steps, or use the command line)",
                                       kMostRows, table.name)});
  }
  return whole.Finish();
}

}  // namespace

/// A report that is being read on a thread of its own, or has been.
class ReportCache::Reading {
 public:
  Reading(Subject subject, std::string ticket)
      : subject_(std::move(subject)), ticket_(std::move(ticket)) {}

  const std::string& key() const { return subject_.key; }

  void CancelIfOf(const std::string& ticket) const {
    if (ticket == ticket_ && subject_.cancel) subject_.cancel();
  }

  void Run() noexcept {
    try {
      OpenReport open;
      subject_.compute(open.diagnostics,
                       [&](Computed computed) { Read(std::move(computed), open); });
      Publish(std::move(open));
    } catch (...) {
      const std::scoped_lock lock(mutex_);
      failure_ = std::current_exception();
      changed_.notify_all();
    }
  }

  ReportPointer Await(bool accepts_part) {
    std::unique_lock lock(mutex_);
    const auto is_over = [this] { return failure_ || whole_; };
    changed_.wait_for(lock, kPatience, is_over);
    changed_.wait(lock, [&] { return is_over() || (accepts_part && part_); });
    if (failure_) std::rethrow_exception(failure_);
    return whole_ ? whole_ : part_;
  }

  bool has_failed() {
    const std::scoped_lock lock(mutex_);
    return failure_ != nullptr;
  }

  bool is_whole() {
    const std::scoped_lock lock(mutex_);
    return whole_ != nullptr;
  }

  bool Holds(const ReportPointer& report) {
    const std::scoped_lock lock(mutex_);
    return report && (report == whole_ || report == part_);
  }

  size_t bytes() const { return bytes_; }

 private:
  void Read(Computed computed, OpenReport& open) {
    const std::vector<Table> tables = std::exchange(computed.report.tables, {});
    if (std::optional<Document>& document = computed.report.document) {
      if (std::ranges::count(document->formats, "dot") > 0)
        document->write([&open](std::string_view text) { open.graph += text; });
      document->write = nullptr;
    }
    open.computed = std::move(computed);
    for (const Table& table : tables) {
      open.tables.push_back(ReadFrame(table, open.diagnostics, [&](FramePointer start) {
        if (open.tables.empty())
          Publish({.computed = open.computed, .tables = {std::move(start)}, .is_whole = false});
      }));
    }
  }

  void Publish(OpenReport open) {
    for (const FramePointer& frame : open.tables) {
      for (const auto& column : frame->columns) bytes_ += column->bytes();
    }
    const std::scoped_lock lock(mutex_);
    ReportPointer& place = open.is_whole ? whole_ : part_;
    place = std::make_shared<const OpenReport>(std::move(open));
    changed_.notify_all();
  }

  const Subject subject_;
  const std::string ticket_;
  std::atomic<size_t> bytes_ = 0;
  std::mutex mutex_;
  std::condition_variable changed_;
  ReportPointer part_;
  ReportPointer whole_;
  std::exception_ptr failure_;
};

std::shared_ptr<ReportCache::Reading> ReportCache::FindOrStart(const Subject& subject,
                                                               const std::string& ticket) {
  const std::scoped_lock lock(mutex_);
  readings_.remove_if([](const auto& reading) { return reading->has_failed(); });
  const auto found = std::ranges::find(readings_, subject.key, &Reading::key);
  if (found != readings_.end() && !subject.key.empty()) {
    readings_.splice(readings_.begin(), readings_, found);
  } else {
    const auto reading = std::make_shared<Reading>(subject, ticket);
    for (const std::string& cancelled : cancelled_) reading->CancelIfOf(cancelled);
    std::thread([reading] { reading->Run(); }).detach();
    readings_.push_front(reading);
  }
  return readings_.front();
}

ReportPointer ReportCache::Open(const Subject& subject, bool accepts_part,
                                const std::string& ticket) {
  ReportPointer report = FindOrStart(subject, ticket)->Await(accepts_part && !subject.key.empty());
  const std::scoped_lock lock(mutex_);
  MakeRoom();
  return report;
}

void ReportCache::Cancel(const std::string& ticket) {
  if (ticket.empty()) throw Error("the ticket is empty");
  const std::scoped_lock lock(mutex_);
  for (const auto& reading : readings_) reading->CancelIfOf(ticket);
  cancelled_.push_back(ticket);
  if (cancelled_.size() > kMostCancelled) cancelled_.pop_front();
}

void ReportCache::Hold(const std::string& page, std::vector<int64_t> frames) {
  const std::scoped_lock lock(mutex_);
  holders_.remove_if([&page](const Holder& holder) { return holder.page == page; });
  if (!frames.empty()) holders_.push_front({page, std::move(frames)});
  if (holders_.size() > kMostHolders) holders_.pop_back();
}

std::set<int64_t> ReportCache::HeldFrames() const {
  std::set<int64_t> held;
  for (const Holder& holder : holders_) held.insert(holder.frames.begin(), holder.frames.end());
  return held;
}

void ReportCache::MakeRoom() {
  constexpr size_t kAlwaysKept = 2;  // A page shows a table with short and with full arguments.
  const std::set<int64_t> held = HeldFrames();
  const auto is_held = [&](Reading& reading) {
    return std::ranges::any_of(frames_, [&](const Numbered& entry) {
      return held.contains(entry.number) && reading.Holds(entry.report.lock());
    });
  };
  size_t bytes = 0;
  size_t count = 0;
  readings_.remove_if([&](const auto& reading) {
    bytes += reading->bytes();
    ++count;
    const bool is_over = count > kAlwaysKept && (bytes > kMostBytes || count > kMostReports);
    return is_over && reading->is_whole() && !is_held(*reading);
  });
  size_t spare = 0;
  frames_.remove_if([&](const Numbered& entry) {
    if (held.contains(entry.number)) return false;
    return entry.report.expired() || (entry.is_derived && ++spare > kMostSpareFrames);
  });
}

int64_t ReportCache::NumberOf(const FramePointer& frame, const ReportPointer& report) {
  const std::scoped_lock lock(mutex_);
  const auto known = std::ranges::find(frames_, frame, &Numbered::frame);
  if (known != frames_.end()) return Use(known->number).number;
  return frames_.emplace_front(Numbered{next_number_++, frame, report}).number;
}

int64_t ReportCache::Derive(int64_t from, Frame frame) {
  const std::scoped_lock lock(mutex_);
  const std::weak_ptr<const OpenReport> report = Use(from).report;
  MakeRoom();
  frames_.push_front({.number = next_number_++,
                      .frame = std::make_shared<const Frame>(std::move(frame)),
                      .report = report,
                      .is_derived = true});
  return frames_.front().number;
}

ReportCache::Numbered& ReportCache::Use(int64_t number) {
  const auto found = std::ranges::find(frames_, number, &Numbered::number);
  if (found == frames_.end())
    throw Refusal(Status::kGone, "the table was closed to save memory (reload the page)");
  frames_.splice(frames_.begin(), frames_, found);
  const auto owner = std::ranges::find_if(
      readings_,
      [report = found->report.lock()](const auto& reading) { return reading->Holds(report); });
  if (owner != readings_.end()) readings_.splice(readings_.begin(), readings_, owner);
  return *found;
}

FramePointer ReportCache::FrameNumbered(int64_t number) {
  const std::scoped_lock lock(mutex_);
  return Use(number).frame;
}

std::shared_ptr<const Lanes> ReportCache::LanesOf(int64_t number) {
  std::unique_lock lock(mutex_);
  const Numbered entry = Use(number);
  if (entry.lanes) return entry.lanes;
  lock.unlock();
  auto lanes = std::make_shared<const Lanes>(entry.frame);
  lock.lock();
  Use(number).lanes = lanes;
  return lanes;
}

std::shared_ptr<const std::vector<uint32_t>> ReportCache::DistinctRowsOf(
    int64_t number, const std::vector<size_t>& columns) {
  const std::scoped_lock lock(mutex_);
  Numbered& entry = Use(number);
  if (!entry.distinct_rows || entry.distinct_in != columns) {
    entry.distinct_rows =
        std::make_shared<const std::vector<uint32_t>>(DistinctIn(*entry.frame, columns).first_rows);
    entry.distinct_in = columns;
  }
  return entry.distinct_rows;
}

}  // namespace tracekit::view
