#include "analysis/timed/timed_analysis.h"

namespace tracekit {

void TimelineSink::OnEvent(const Event& event) {
  const std::string_view source = event.source.value_or(source_);
  if (last_ == nullptr || last_->source != source) {
    const auto index = static_cast<size_t>(sources_.Intern(source));
    if (index == recordings_.size()) recordings_.push_back({.source = std::string(source)});
    last_ = &recordings_[index];
  }
  last_->timeline.Add(event);
}

std::deque<TimelineSink::Recording> TimelineSink::TakeRecordings() {
  for (Recording& recording : recordings_) recording.timeline.Resolve(rank_);
  return std::move(recordings_);
}

}  // namespace tracekit
