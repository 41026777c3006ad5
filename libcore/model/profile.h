/// One host's XSpace profile: planes of lines of events, in picoseconds. Only the dictionaries are
/// in memory. A line's events are decoded each time that they are read, by any thread, so a profile
/// of gigabytes needs little. All text points into the file, which the planes keep alive.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "base/interval.h"

namespace tracekit::xprof {

/// Times and durations lie within this, 80 hours, so that adding a few cannot overflow.
constexpr int64_t kMaxTimePs = int64_t{1} << 58;

struct Bytes {
  std::string_view data;
};

/// A stat of one name can have any of the types, so the accessors convert.
struct Stat {
  std::string_view name;
  std::variant<std::monostate, int64_t, uint64_t, double, std::string_view, Bytes> value;

  /// An unsigned one gives its bit pattern, by which ids are compared.
  std::optional<int64_t> Integer() const;
  std::optional<double> Real() const;

  /// Also of bytes. Empty for a number.
  std::string_view Text() const;

  /// Any value as text, and bytes by their count.
  std::string Spelling() const;
};

/// An event's own stats, over those that all events of its type share.
struct Stats {
  std::span<const Stat> own;
  std::span<const Stat> shared;

  const Stat* Find(std::string_view name) const {
    for (const std::span<const Stat> stats : {own, shared}) {
      for (const Stat& stat : stats) {
        if (stat.name == name) return &stat;
      }
    }
    return nullptr;
  }

  bool Has(std::string_view name) const { return Find(name) != nullptr; }

  std::optional<int64_t> Integer(std::string_view name) const {
    const Stat* const stat = Find(name);
    if (stat == nullptr) return std::nullopt;
    const auto* const integer = std::get_if<int64_t>(&stat->value);
    return integer != nullptr ? *integer : stat->Integer();
  }

  /// 0 if it is absent or not finite.
  double Amount(std::string_view name) const;

  std::string_view Text(std::string_view name) const {
    const Stat* const stat = Find(name);
    return stat != nullptr ? stat->Text() : "";
  }
};

constexpr std::string_view kDeviceOffsetStat = "device_offset_ps";
constexpr std::string_view kDeviceDurationStat = "device_duration_ps";

struct EventType {
  uint32_t index = 0;  ///< In its plane.
  std::string_view name;
  std::string_view display_name;

  /// Empty on a TPU, where they are most of the file; see PlaneReader::StatsOf().
  std::vector<Stat> stats;

  std::string_view message;

  std::string_view shown_name() const { return display_name.empty() ? name : display_name; }
};

/// It is valid only while it is being visited; its type and its text stay valid.
struct Event {
  const EventType* type = nullptr;
  Interval time;          ///< In picoseconds from the profile's origin.
  int64_t offset_ps = 0;  ///< From its line's timestamp.

  /// Of an event that stands for many. It has their total duration, and no place in time.
  std::optional<int64_t> occurrences;

  Stats stats;

  std::string_view name() const { return type->name; }
};

using EventVisitor = std::function<void(const Event&)>;

/// What the sums of a TPU's operations need of an event.
struct OpTimes {
  const EventType* type = nullptr;
  Interval time;
  Interval device_time;  ///< By the device's own clock, which is finer. Without that it is `time`.

  static OpTimes Of(const Event& event);
};

using OpTimesVisitor = std::function<void(std::span<const OpTimes>)>;

struct Line {
  int64_t id = 0;
  int64_t display_id = 0;
  std::string_view name;
  std::string_view display_name;
  int64_t timestamp_ns = 0;
  int64_t origin_ps = 0;  ///< That timestamp, from the profile's origin.
  int64_t event_count = 0;
  std::string_view message;

  /// Whether a converter added it before saving. It then repeats the time of the other lines.
  bool is_derived() const;
};

struct MemoryAccess {
  enum class Space : uint8_t { kOther, kHbm, kCmem, kVmem };

  Space space = Space::kOther;
  bool is_write = false;
  double bytes = 0;
};

/// Decodes what a plane leaves encoded. Each function throws Damage.
class PlaneReader {
 public:
  virtual ~PlaneReader() = default;

  /// In the order of the file, which is that of time in all but hand-made ones.
  virtual void Read(const Line& line, const EventVisitor& visit) const = 0;

  /// The times of those of its events that have a place in time, a batch at a time. This is much
  /// quicker than Read().
  virtual void ReadOpTimes(const Line& line, const OpTimesVisitor& visit) const = 0;

  virtual std::vector<Stat> StatsOf(const EventType& type) const = 0;

  /// Of the stat `memory_access_breakdown`.
  virtual std::vector<MemoryAccess> AccessesIn(std::string_view breakdown) const = 0;

  /// Of the stat `dcn_collective_info`: the slices that take part.
  virtual int64_t GroupSizeIn(std::string_view info) const = 0;
};

struct Plane {
  enum class Kind : uint8_t { kOther, kHost, kGpu, kTpu, kSparseCore };

  int64_t id = 0;
  std::string_view name;
  Kind kind = Kind::kOther;
  int64_t ordinal = 0;  ///< Of a device, on its host.
  std::string_view hostname;
  std::vector<Stat> own_stats;
  std::vector<Line> lines;

  /// The last stands for every id that the file does not define.
  std::span<const EventType> types;

  std::vector<std::string_view> stat_names;
  std::shared_ptr<const PlaneReader> reader;

  Stats stats() const { return {own_stats}; }
  bool is_device() const { return kind >= Kind::kGpu; }
  bool DefinesStat(std::string_view stat) const;

  /// Null if there is none, or it has no events.
  const Line* LineNamed(std::string_view line) const;

  /// The events that have a place in time, on the lines that are not derived.
  void ReadAll(const EventVisitor& visit) const;

  /// The same of one line. Null is a line without events.
  void Read(const Line* line, const EventVisitor& visit) const;
};

struct Profile {
  std::string file;  ///< For messages.
  std::string hostname;
  int64_t origin_ns = 0;  ///< On the clock of the lines' timestamps.
  std::vector<Plane> planes;
  std::vector<std::string_view> errors;  ///< The collector's.
  std::vector<std::string_view> warnings;

  std::vector<const Plane*> PlanesOf(Plane::Kind kind) const;

  /// The origin in Unix time, as far as the file says.
  long double UnixOriginNs() const;
};

}  // namespace tracekit::xprof
