#include "formats/chrome/decoder.h"

#include <fmt/format.h>

#include <algorithm>
#include <bitset>
#include <cstring>

#include "base/decimal.h"
#include "base/json_text.h"
#include "base/utf8.h"
#include "io/json_cursor.h"
#include "io/json_value.h"

namespace tracekit::chrome {
namespace {

static_assert(InputStream::kPaddingBytes >= JsonCursor::kPaddingBytes);

/// `ts` and `dur` are microseconds everywhere; `displayTimeUnit` is only a hint for viewers.
constexpr int kMicrosecondDecimals = 3;

std::optional<int64_t> TimeOf(std::string_view key, std::string_view text, std::string_view phase) {
  if (text.empty()) return std::nullopt;
  const std::optional<int64_t> time = ParseScaled(text, kMicrosecondDecimals);
  if (time && *time >= -kMaxTimeNs && *time <= kMaxTimeNs) return time;
  // Kineto's instant "Record Window End" can have an absurd time.
  if (phase == "i" && IsJsonNumber(text)) return std::nullopt;
  throw BadRecord(
      fmt::format("'{}' is not a time in microseconds: '{}'", key, FirstCharacters(text, 40)));
}

/// The compiler makes a few instructions of this, where it would call a function for `==`.
template <size_t Size>
[[gnu::always_inline]] inline bool IsKey(
    std::string_view key, const char (&wanted)[Size]) {  // NOLINT(modernize-avoid-c-arrays)
  return key.size() == Size - 1 && std::memcmp(key.data(), wanted, Size - 1) == 0;
}

/// A few keys. Most other keys are told from them by their length and their first letter.
class KeySet {
 public:
  explicit KeySet(std::vector<std::string_view> keys) : keys_(std::move(keys)) {
    for (const std::string_view key : keys_) may_have_.set(SlotOf(key));
  }

  /// The set's own copy of the key, or null.
  const std::string_view* Find(std::string_view key) const {
    if (key.empty() || !may_have_[SlotOf(key)]) return nullptr;
    const auto found = std::ranges::find(keys_, key);
    return found != keys_.end() ? &*found : nullptr;
  }

 private:
  static constexpr size_t kSlots = 1024;

  static size_t SlotOf(std::string_view key) {
    return ((key.size() * 32) + (static_cast<unsigned char>(key.front()) % 32)) % kSlots;
  }

  std::vector<std::string_view> keys_;
  std::bitset<kSlots> may_have_;
};

/// What to do with each of an event's arguments. All decoders of a file share it.
struct ArgumentKeys {
  bool wants_any;
  bool wants_all;
  KeySet wanted;
  KeySet of_correlations{CorrelationKeys()};
  KeySet of_dialects{KeysThatDialectsRead()};

  bool Wants(std::string_view key) const {
    return wants_any && (wants_all || wanted.Find(key) != nullptr);
  }
};

struct DecodedEvent {
  Record record;
  Arguments arguments;
};

/// The members of the object `tracekit`, which output/chrome.cc writes.
class OwnLabels {
 public:
  void Read(JsonCursor& json) {
    members_.clear();
    json.ForEachMember(
        [&](std::string_view key) { members_.emplace_back(key, json.TakeScalar()); });
  }

  void ApplyTo(Record& record) const {
    const std::optional<Side> side = SideNamed(Find("side").value_or(""));
    const std::optional<Role> role = RoleNamed(Find("role").value_or(""));
    if (!side || !role) throw BadRecord("'tracekit' has no known side and role");
    Event& event = record.event;
    event.side = *side;
    event.role = *role;
    event.source = Find("source").value_or("");
    event.device = Find("device").value_or("");
    event.pid = Find("pid").value_or(event.pid);
    event.tid = Find("tid").value_or(event.tid);
    event.correlation = ParseInteger(Find("correlation").value_or(""));
    if (Find("no_start")) event.start_ns.reset();
  }

 private:
  using Member = std::pair<std::string_view, std::string_view>;

  std::optional<std::string_view> Find(std::string_view key) const {
    const auto found = std::ranges::find(members_, key, &Member::first);
    return found != members_.end() ? std::optional(found->second) : std::nullopt;
  }

  std::vector<Member> members_;
};

class EventDecoder final : public ChunkDecoder {
 public:
  EventDecoder(std::shared_ptr<const ArgumentKeys> keys, PhaseReader& phases)
      : keys_(std::move(keys)), phases_(phases) {}

  void Prepare(std::span<char> elements) override {
    count_ = 0;
    fault_.reset();
    texts_.Clear();
    char* const end = std::to_address(elements.end());
    *end = '\0';
    JsonCursor json(elements.data(), texts_);
    try {
      for (; json.Peek() != '\0' || json.position() != end; ++count_) {
        if (count_ > 0) json.Expect(',');
        if (count_ == events_.size()) events_.emplace_back();
        Decode(json, events_[count_]);
      }
    } catch (const BadRecord& fault) {
      fault_ = fault.what();
    }
  }

  void PassOn(size_t& passed) override {
    for (; passed < count_; ++passed)
      phases_.Add(events_[passed].record, events_[passed].arguments);
    if (fault_) throw BadRecord(*fault_);
  }

 private:
  void Decode(JsonCursor& json, DecodedEvent& decoded) {
    static constexpr Record kEmpty;
    Record& record = decoded.record = kEmpty;
    decoded.arguments.Clear();
    std::string_view start;
    std::string_view duration;
    json.ForEachMember([&](std::string_view key) {
      if (std::string_view* const text = TextField(key, record)) {
        *text = CheckedName(json.TakeScalar());
      } else if (IsKey(key, "ts")) {
        start = json.TakeScalar();
      } else if (IsKey(key, "dur")) {
        duration = json.TakeScalar();
      } else if (IsKey(key, "args")) {
        DecodeArgs(json, decoded);
      } else if (IsKey(key, "id") || IsKey(key, "id2")) {
        DecodeId(json, record);
      } else if (IsKey(key, "tracekit")) {
        labels_.Read(json);
        record.is_labelled = true;
      } else {
        json.TakeValue();
      }
    });
    record.event.start_ns = TimeOf("ts", start, record.phase);
    record.event.duration_ns = TimeOf("dur", duration, record.phase);
    if (record.is_labelled) labels_.ApplyTo(record);
  }

  static std::string_view* TextField(std::string_view key, Record& record) {
    if (IsKey(key, "ph")) return &record.phase;
    if (IsKey(key, "cat")) return &record.event.category;
    if (IsKey(key, "name")) return &record.event.name;
    if (IsKey(key, "pid")) return &record.event.pid;
    if (IsKey(key, "tid")) return &record.event.tid;
    if (IsKey(key, "scope")) return &record.scope;
    if (IsKey(key, "bp")) return &record.binding_point;
    return nullptr;
  }

  /// `id2` is an object, whose one key says whether the id holds in all processes or in its own.
  void DecodeId(JsonCursor& json, Record& record) {
    if (json.Peek() != '{') {
      record.id = json.TakeValue();
      return;
    }
    json.ForEachMember([&](std::string_view key) {
      record.is_id_local = key == "local";
      record.id = json.TakeValue();
    });
  }

  /// Arguments are checked even if nobody wants them, so that every report sees the same damage.
  void DecodeArgs(JsonCursor& json, DecodedEvent& decoded) {
    args_.clear();
    if (json.Peek() == '{') {
      json.ForEachMember([&](std::string_view key) {
        NoteArgument(key, keys_->Wants(key) ? CopyArgument(json, key) : json.TakeValue(), decoded);
      });
      if (!args_.empty()) args_ += '}';
    } else if (keys_->wants_any) {
      json.CopyValue(args_);
    } else {
      json.TakeValue();
    }
    decoded.record.event.args = args_ == "null" ? std::string_view() : texts_.Keep(args_);
  }

  std::string_view CopyArgument(JsonCursor& json, std::string_view key) {
    args_ += args_.empty() ? '{' : ',';
    AppendJsonString(args_, key);
    args_ += ':';
    return json.CopyValue(args_);
  }

  /// Takes what labels and links depend on. `value` is as the file has it.
  void NoteArgument(std::string_view key, std::string_view value, DecodedEvent& decoded) {
    const bool is_string = value.front() == '"';
    if (IsKey(key, "name") && is_string) {
      decoded.record.name_argument = JsonCursor(value.data(), texts_).TakeScalar();
      decoded.arguments.Add("name", decoded.record.name_argument);
      return;
    }
    // JAX writes its numbers as strings.
    const std::string_view text = is_string ? value.substr(1, value.size() - 2) : value;
    if (keys_->of_correlations.Find(key) != nullptr) {
      decoded.record.event.correlation = ParseInteger(text);
    } else if (const std::string_view* const known = keys_->of_dialects.Find(key)) {
      decoded.arguments.Add(*known, text);
    }
  }

  std::shared_ptr<const ArgumentKeys> keys_;
  PhaseReader& phases_;

  std::vector<DecodedEvent> events_;  ///< The first `count_` are of the present chunk.
  size_t count_ = 0;
  std::optional<std::string> fault_;  ///< Of the element after those.
  TextArena texts_;
  std::string args_;
  OwnLabels labels_;
};

}  // namespace

NewChunkDecoder EventDecoders(const EventRequest& request, PhaseReader& phases) {
  const auto keys = std::make_shared<const ArgumentKeys>(
      ArgumentKeys{request.args, request.only_args.empty(), KeySet(request.only_args)});
  return [keys, &phases] { return std::make_unique<EventDecoder>(keys, phases); };
}

}  // namespace tracekit::chrome
