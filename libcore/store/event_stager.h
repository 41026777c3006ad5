/// One file's events as rows. stored_events.h gives them back.
#pragma once

#include <span>

#include "base/fingerprint.h"
#include "model/event.h"
#include "store/arg_template.h"
#include "store/staged_rows.h"

namespace tracekit::store {

class EventStager final : public EventSink {
 public:
  explicit EventStager(StagedRows& rows) : rows_(rows) {}

  void OnEvent(const Event& event) override;
  void OnTrackName(std::string_view pid, std::optional<std::string_view> tid,
                   std::string_view name) override;
  void OnFlow(const Flow& flow) override;
  void OnDevice(const DeviceProperties& device) override;
  void OnRecording(const RecordingProperties& recording) override;

  /// Call it after the last event.
  void Finish();

  /// The rank that the file states for all its events, if it does.
  std::optional<int64_t> rank() const { return rank_; }

 private:
  struct KnownRow {
    int64_t number;
    int64_t checksum;  ///< Of its first text.
  };
  using KnownRows = FingerprintMap<KnownRow>;

  /// The row with this key. If it is new, `cells_of()` gives its cells, of which the first is left
  /// for its id.
  template <typename CellsOf>
  KnownRow Intern(Part part, KnownRows& known, Fingerprint key, const CellsOf& cells_of);

  void EndBlock();

  StagedRows& rows_;
  std::optional<int64_t> rank_;
  KnownRows kinds_;
  KnownRows tracks_;
  KnownRows arg_sets_;
  ArgSplitter splitter_;
  IntegerChecksum of_events_;  ///< In the present block.
  IntegerChecksum of_args_;
};

}  // namespace tracekit::store
