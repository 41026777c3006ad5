/// Collects what a reader says of a file, and makes a timeline of each recording in it.
#pragma once

#include <deque>
#include <map>
#include <string>
#include <vector>

#include "analysis/timed/timeline.h"
#include "base/fingerprint.h"
#include "base/string_pool.h"
#include "model/track_names.h"

namespace tracekit {

class TimelineBuilder final : public EventSink {
 public:
  /// `source` names the recording of those events that name none themselves.
  explicit TimelineBuilder(std::string source) : source_(std::move(source)) {}

  void OnEvent(const Event& event) override;
  void OnFlow(const Flow& flow) override;
  void OnTrackName(std::string_view pid, std::optional<std::string_view> tid,
                   std::string_view name) override {
    track_names_.Add(pid, tid, name);
  }
  void OnDevice(const DeviceProperties& device) override { devices_.push_back(device); }
  void OnRecording(const RecordingProperties& recording) override {
    properties_[recording.source] = recording;
  }

  /// The recordings that have events, in the order in which they first appear. Call it once.
  std::vector<Timeline> Finish();

 private:
  /// A flow whose tracks may not have had an event yet.
  struct WaitingFlow {
    Timeline::Arrow arrow;
    Fingerprint from_track;
    Fingerprint to_track;
  };

  struct Draft {
    Timeline timeline;
    uint32_t events = 0;
    FingerprintMap<KindId> kinds;
    FingerprintMap<TrackId> tracks;
    std::vector<WaitingFlow> flows;
  };

  Draft& DraftOf(std::optional<std::string_view> source);
  static KindId InternKind(const Event& event, Draft& draft);
  static TrackId InternTrack(const Event& event, Draft& draft);
  static void SortSlices(Timeline& timeline);
  static void DropImpossibleTimes(Timeline& timeline);
  static void AddArrows(Draft& draft);
  void AddWhatFileStates(Timeline& timeline) const;

  std::string source_;
  StringPool sources_;  ///< A recording's StringId is its position in `drafts_`.
  std::deque<Draft> drafts_;
  Draft* last_draft_ = nullptr;
  Draft* unnamed_draft_ = nullptr;  ///< That of `source_`.

  TrackNames track_names_;
  std::vector<DeviceProperties> devices_;
  std::map<std::optional<std::string>, RecordingProperties> properties_;
};

}  // namespace tracekit
