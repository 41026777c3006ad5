#include "formats/xspace/plane.h"

#include <algorithm>
#include <array>
#include <mutex>
#include <utility>

#include "base/id_map.h"
#include "base/string_pool.h"
#include "base/text.h"
#include "base/utf8.h"
#include "formats/xspace/op_times.h"
#include "io/protobuf.h"
#include "io/text_decoding.h"

namespace tracekit::xspace {
namespace {

using xprof::EventType;
using xprof::Line;
using xprof::Plane;
using xprof::Stat;

/// Most ids count from 1, and are found in an array. Any other is found in a map.
template <typename Value>
class Dictionary {
 public:
  Dictionary(size_t count, Value absent) : small_((2 * count) + 1, absent), absent_(absent) {}

  void Set(int64_t id, Value value) {
    if (static_cast<size_t>(id) < small_.size()) {
      small_[static_cast<size_t>(id)] = value;
    } else {
      others_[id] = value;
    }
  }

  const Value& operator[](int64_t id) const {
    if (static_cast<size_t>(id) < small_.size()) return small_[static_cast<size_t>(id)];
    const Value* const found = FindIn(others_, id);
    return found != nullptr ? *found : absent_;
  }

 private:
  std::vector<Value> small_;
  IdMap<Value> others_;
  Value absent_;
};

/// Of a larger file, the pages that were read are given back.
constexpr size_t kMaxResidentBytes = size_t{128} << 20;

/// Fetches what a pass over a huge line needs next, and gives back what it has read.
class Sweeper {
 public:
  Sweeper(const MappedFile& file, std::string_view line)
      : file_(file), line_(line), done_(line.data()) {}

  void PassTo(const char* position) {
    FetchAhead(position, line_);
    constexpr ptrdiff_t kStrideBytes = ptrdiff_t{8} << 20;
    if (position - done_ < kStrideBytes) return;
    if (file_.bytes().size() > kMaxResidentBytes) file_.Release({done_, position});
    done_ = position;
  }

 private:
  const MappedFile& file_;
  std::string_view line_;
  const char* done_;
};

int64_t TimeIn(const ProtoFields& field, int64_t least, std::string_view event) {
  const int64_t time_ps = field.Integer();
  if (time_ps < least || time_ps > xprof::kMaxTimePs)
    throw BadProtobuf(event.data(), "an event's time is negative, or over 80 hours");
  return time_ps;
}

class Reader final : public xprof::PlaneReader {
 public:
  /// The arguments are the entries of the plane's two maps.
  Reader(std::shared_ptr<const MappedFile> file, std::span<const std::string_view> stat_entries,
         std::span<const std::string_view> type_entries, bool decodes_type_stats)
      : file_(std::move(file)),
        stat_names_(stat_entries.size(), ""),
        type_indices_(type_entries.size(), static_cast<uint32_t>(type_entries.size())) {
    for (const std::string_view entry : stat_entries)
      stat_names_.Set(IntegerField(entry, 1), Text(BytesField(BytesField(entry, 2), 2)));
    types_.reserve(type_entries.size() + 1);
    for (const std::string_view entry : type_entries) AddType(entry, decodes_type_stats);
    types_.push_back({.index = static_cast<uint32_t>(types_.size()), .name = "(undefined)"});

    const std::optional<int64_t> offset = OnlyIdOf(xprof::kDeviceOffsetStat, stat_entries);
    const std::optional<int64_t> duration = OnlyIdOf(xprof::kDeviceDurationStat, stat_entries);
    if (offset && duration && !decodes_type_stats) op_times_.emplace(*offset, *duration);
  }

  std::span<const EventType> types() const { return types_; }

  /// `bytes` as UTF-8. The result is valid for as long as this reader.
  std::string_view Text(std::string_view bytes) const {
    return IsAscii(bytes) ? bytes : TextBeyondAscii(bytes);
  }

  [[gnu::always_inline]] void DecodeStat(std::string_view message, Stat& stat) const {
    int64_t id = 0;
    for (ProtoFields field(message); field.Next();) {
      if (field.number() == 1) {
        id = field.Integer();
      } else if (field.number() == 4) {
        stat.value = field.Integer();
      } else if (field.number() == 3) {
        stat.value = static_cast<uint64_t>(field.Integer());
      } else if (field.number() == 7) {
        stat.value = stat_names_[field.Integer()];
      } else if (field.number() == 5) {
        stat.value = field.Bytes();
      } else if (field.number() == 2) {
        stat.value = field.Double();
      } else if (field.number() == 6) {
        stat.value = xprof::Bytes{field.Bytes()};
      }
    }
    stat.name = stat_names_[id];
  }

  /// A stat of a plane or of an event type, with its text as UTF-8. The text of a single event's
  /// own stat stays as the file has it: checking it would slow each pass over a GPU by a fifth.
  Stat DecodeSharedStat(std::string_view message) const {
    Stat stat;
    DecodeStat(message, stat);
    if (auto* const text = std::get_if<std::string_view>(&stat.value)) *text = Text(*text);
    return stat;
  }

  void Read(const Line& line, const xprof::EventVisitor& visit) const override {
    DecodeIn(*file_, [&] {
      std::vector<Stat> stats;
      Sweeper sweeper(*file_, line.message);
      for (ProtoFields field(line.message); field.Next();) {
        if (field.number() != 4) continue;
        visit(DecodeEvent(field.Bytes(), line, stats));
        sweeper.PassTo(field.rest().data());
      }
    });
  }

  void ReadOpTimes(const Line& line, const xprof::OpTimesVisitor& visit) const override {
    DecodeIn(*file_, [&] {
      std::array<xprof::OpTimes, 256> batch;
      size_t count = 0;
      std::vector<Stat> stats;
      Sweeper sweeper(*file_, line.message);
      for (ProtoFields field(line.message); field.Next();) {
        if (field.number() != 4) continue;
        const bool has_padding = field.rest().size() >= OpTimesDecoder::kPaddingBytes;
        if (has_padding && DecodeQuickly(field.Bytes(), line, batch[count])) {
          ++count;
        } else if (const auto event = DecodeEvent(field.Bytes(), line, stats); !event.occurrences) {
          batch[count++] = xprof::OpTimes::Of(event);
        }
        if (count == batch.size()) visit(std::span(batch).first(std::exchange(count, 0)));
        sweeper.PassTo(field.rest().data());
      }
      visit(std::span(batch).first(count));
    });
  }

  std::vector<Stat> StatsOf(const EventType& type) const override {
    constexpr size_t kUsualCount = 16;
    std::vector<Stat> stats;
    DecodeIn(*file_, [&] {
      for (ProtoFields field(type.message); field.Next();) {
        if (field.number() != 5) continue;
        stats.reserve(kUsualCount);
        stats.push_back(DecodeSharedStat(field.Bytes()));
      }
    });
    return stats;
  }

  std::vector<xprof::MemoryAccess> AccessesIn(std::string_view breakdown) const override {
    using Space = xprof::MemoryAccess::Space;
    std::vector<xprof::MemoryAccess> accesses;
    DecodeIn(*file_, [&] {
      for (ProtoFields field(breakdown); field.Next();) {
        if (field.number() != 1) continue;
        const auto space = static_cast<uint64_t>(IntegerField(field.Bytes(), 2));
        accesses.push_back({space <= static_cast<uint64_t>(Space::kVmem) ? static_cast<Space>(space)
                                                                         : Space::kOther,
                            IntegerField(field.Bytes(), 1) == 2,
                            static_cast<double>(IntegerField(field.Bytes(), 3))});
      }
    });
    return accesses;
  }

  int64_t GroupSizeIn(std::string_view info) const override {
    return DecodeIn(*file_, [info] {
      const bool is_one_to_one = PeekBytesField(info, 3).has_value();
      int64_t endpoints = 0;
      for (ProtoFields field(PeekBytesField(info, 2).value_or("")); field.Next();)
        endpoints += field.number() == 1 ? 1 : 0;
      return is_one_to_one ? 1 : endpoints;
    });
  }

 private:
  [[gnu::noinline]] std::string_view TextBeyondAscii(std::string_view bytes) const {
    if (IsUtf8(bytes)) return bytes;
    const std::scoped_lock lock(decoded_mutex_);
    return decoded_[decoded_.Intern(DecodeText(bytes))];
  }

  /// The id of the stat with this name. It is -1 if there is none, and nothing if there are
  /// several.
  std::optional<int64_t> OnlyIdOf(std::string_view name,
                                  std::span<const std::string_view> stat_entries) const {
    std::vector<int64_t> ids;
    for (const std::string_view entry : stat_entries) {
      if (const int64_t id = IntegerField(entry, 1); stat_names_[id] == name) ids.push_back(id);
    }
    if (ids.size() > 1) return std::nullopt;
    return ids.empty() ? -1 : ids.front();
  }

  /// Its numbers have at most 56 bits, so no time can be out of range.
  [[gnu::always_inline]] bool DecodeQuickly(std::string_view message, const Line& line,
                                            xprof::OpTimes& event) const {
    RawOpTimes raw;
    if (!op_times_ || !op_times_->Decode(message, raw)) return false;
    const int64_t start_ps = line.origin_ps + raw.offset_ps;
    const Interval time{start_ps, start_ps + raw.duration_ps};
    const bool has_own_clock = raw.device_offset_ps >= 0 && raw.device_duration_ps >= 0;
    event = {&types_[type_indices_[raw.type]], time,
             has_own_clock
                 ? Interval{raw.device_offset_ps, raw.device_offset_ps + raw.device_duration_ps}
                 : time};
    return true;
  }

  void AddType(std::string_view entry, bool decodes_stats) {
    EventType type{.index = static_cast<uint32_t>(types_.size()), .message = BytesField(entry, 2)};
    for (ProtoFields field(type.message); field.Next();) {
      if (field.number() == 2) type.name = Text(field.Bytes());
      if (field.number() == 4) type.display_name = Text(field.Bytes());
    }
    if (decodes_stats) type.stats = StatsOf(type);
    type_indices_.Set(IntegerField(entry, 1), type.index);
    types_.push_back(std::move(type));
  }

  /// `stats` is where its stats are kept.
  xprof::Event DecodeEvent(std::string_view message, const Line& line,
                           std::vector<Stat>& stats) const {
    xprof::Event event;
    int64_t type = 0;
    int64_t duration_ps = 0;
    stats.clear();
    for (ProtoFields field(message); field.Next();) {
      if (field.number() == 4) {
        DecodeStat(field.Bytes(), stats.emplace_back());
      } else if (field.number() == 1) {
        type = field.Integer();
      } else if (field.number() == 2) {
        event.offset_ps = TimeIn(field, -xprof::kMaxTimePs, message);
      } else if (field.number() == 3) {
        duration_ps = TimeIn(field, 0, message);
      } else if (field.number() == 5) {
        event.occurrences = field.Integer();
      }
    }
    event.type = &types_[type_indices_[type]];
    event.time = {line.origin_ps + event.offset_ps, line.origin_ps + event.offset_ps + duration_ps};
    event.stats = {stats, event.type->stats};
    return event;
  }

  std::shared_ptr<const MappedFile> file_;
  Dictionary<std::string_view> stat_names_;
  Dictionary<uint32_t> type_indices_;
  std::vector<EventType> types_;
  std::optional<OpTimesDecoder> op_times_;

  /// The texts that are not UTF-8 in the file. Any thread that reads a line may add to them.
  mutable StringPool decoded_;
  mutable std::mutex decoded_mutex_;
};

[[gnu::noinline]] Line DecodeLine(const MappedFile& file, std::string_view message) {
  Line line{.message = message};
  Sweeper sweeper(file, message);
  for (ProtoFields field(message); field.Next();) {
    if (field.number() == 4) {
      ++line.event_count;
      sweeper.PassTo(field.rest().data());
      continue;
    }
    if (field.number() == 1) line.id = field.Integer();
    if (field.number() == 2) line.name = field.Bytes();
    if (field.number() == 3) line.timestamp_ns = field.Integer();
    if (field.number() == 10) line.display_id = field.Integer();
    if (field.number() == 11) line.display_name = field.Bytes();
  }
  constexpr int64_t kMaxTimestampNs = (int64_t{1} << 62) - xprof::kMaxTimePs;
  if (line.timestamp_ns < -kMaxTimestampNs || line.timestamp_ns > kMaxTimestampNs)
    throw BadProtobuf(message.data(), "a line's timestamp is over a century");
  return line;
}

void Classify(Plane& plane) {
  constexpr std::string_view kGpu = "/device:GPU:";
  constexpr std::string_view kTpu = "/device:TPU:";
  std::string_view name = plane.name;
  if (name.starts_with("/host:") && name != "/host:metadata") plane.kind = Plane::Kind::kHost;
  if (!name.starts_with(kGpu) && !name.starts_with(kTpu)) return;
  plane.kind = name.starts_with(kGpu) ? Plane::Kind::kGpu : Plane::Kind::kTpu;
  name.remove_prefix(kGpu.size());
  plane.ordinal = ParseInteger(TakeDigits(name)).value_or(0);
  if (name.find("SparseCore") != std::string_view::npos) plane.kind = Plane::Kind::kSparseCore;
}

Plane DecodeFields(const std::shared_ptr<const MappedFile>& file, std::string_view message) {
  constexpr size_t kMaxLines = 1'000'000;
  Plane plane;
  std::vector<std::string_view> types;
  std::vector<std::string_view> stat_names;
  std::vector<std::string_view> stats;
  for (ProtoFields field(message); field.Next();) {
    if (field.number() == 1) plane.id = field.Integer();
    if (field.number() == 2) plane.name = field.Bytes();
    if (plane.lines.size() > kMaxLines)
      throw BadProtobuf(field.rest(), "a plane has more than the limit of " +
                                          std::to_string(kMaxLines) + " lines");
    if (field.number() == 3) plane.lines.push_back(DecodeLine(*file, field.Bytes()));
    if (field.number() == 4) types.push_back(field.Bytes());
    if (field.number() == 5) stat_names.push_back(field.Bytes());
    if (field.number() == 6) stats.push_back(field.Bytes());
  }
  Classify(plane);
  const auto reader =
      std::make_shared<const Reader>(file, stat_names, types, plane.kind < Plane::Kind::kTpu);
  plane.reader = reader;
  plane.types = reader->types();
  plane.name = reader->Text(plane.name);
  for (Line& line : plane.lines) {
    line.name = reader->Text(line.name);
    line.display_name = reader->Text(line.display_name);
  }
  for (const std::string_view entry : stat_names)
    plane.stat_names.push_back(reader->Text(BytesField(BytesField(entry, 2), 2)));
  for (const std::string_view stat : stats)
    plane.own_stats.push_back(reader->DecodeSharedStat(stat));
  plane.hostname = reader->Text(PeekBytesField(plane.stats().Text("core_details"), 1).value_or(""));
  return plane;
}

}  // namespace

Plane DecodePlane(const std::shared_ptr<const MappedFile>& file, std::string_view message) {
  return DecodeIn(*file, [&] { return DecodeFields(file, message); });
}

}  // namespace tracekit::xspace
