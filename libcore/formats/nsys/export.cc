// The SQLite export. Tables and columns come and go between versions, and none has an index, so
// each is scanned once. Only the strings that those rows name are read: the others hold the
// profiled program's environment and command line.

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <map>

#include "base/id_map.h"
#include "base/interval.h"
#include "base/large_list.h"
#include "base/text.h"
#include "base/utf8.h"
#include "formats/nsys/nsys.h"
#include "formats/nsys/operation_arguments.h"
#include "formats/nsys/properties.h"
#include "io/sqlite_reader.h"
#include "io/sqlite_scan.h"
#include "io/text_decoding.h"
#include "model/event.h"

namespace tracekit::nsys {
namespace {

using nvtx::Operation;
using nvtx::Style;

constexpr std::string_view kCupti = "CUPTI_ACTIVITY_KIND_";
constexpr int64_t kDomainCreated = 75;

nvtx::Thread ThreadOf(std::optional<int64_t> global_id) {
  constexpr uint64_t kMask = (1U << 24U) - 1;
  const auto bits = static_cast<uint64_t>(global_id.value_or(0));
  return {static_cast<uint32_t>((bits >> 24U) & kMask), static_cast<uint32_t>(bits & kMask)};
}

/// The second number of each is for ranges that were imported from a text file.
std::optional<Style> StyleOf(int64_t event_type) {
  if (event_type == 59 || event_type == 70) return Style::kPushPop;
  if (event_type == 60 || event_type == 71) return Style::kStartEnd;
  if (event_type == 34 || event_type == 65) return Style::kMark;
  return std::nullopt;
}

std::string CopyName(int64_t kind) {
  constexpr auto kKinds = std::to_array<std::string_view>(
      {"Unknown", "Host-to-Device", "Device-to-Host", "Host-to-Array", "Array-to-Host",
       "Array-to-Array", "Array-to-Device", "Device-to-Array", "Device-to-Device", "Host-to-Host",
       "Peer-to-Peer", "Unified Host-to-Device", "Unified Device-to-Host",
       "Unified Device-to-Device"});
  return fmt::format(
      "[CUDA memcpy {}]",
      kKinds[kind >= 0 && kind < std::ssize(kKinds) ? static_cast<size_t>(kind) : 0]);
}

class Export {
 public:
  explicit Export(const ReadContext& context)
      : database_(context.input()),
        for_strings_(context.input()),
        tables_(database_.TableNames()),
        string_(for_strings_.Query("SELECT value FROM StringIds WHERE id = ?")),
        threads_(context.policy().threads) {}

  /// Visits each row of a table, if the export has it. A row has `start`, `end` and then `columns`,
  /// of which any that the table lacks is absent.
  template <typename Visit>
  void Scan(const std::string& table, const std::vector<std::string>& columns, const Visit& visit) {
    if (!Has(table)) return;
    std::vector<std::string> wanted = {"start", "end"};
    for (const std::string& column : columns)
      wanted.push_back(column == "rowid" || database_.HasColumn(table, column) ? column : "NULL");
    TableScan scan(database_, table, wanted, SqliteQuery::Bytes::kAsText);
    int64_t number = 0;
    scan.Read({}, threads_, [&](Row row) {
      ++number;
      try {
        visit(row);
      } catch (const BadRecord& fault) {
        faults_.emplace_back(database_.name(), fmt::format("{}, row {}", table, number),
                             fault.what());
      }
    });
  }

  /// Counting the rows would read the whole table. nsys numbers them from 1 without a gap.
  size_t MostRowsOf(const std::string& table) {
    if (!Has(table)) return 0;
    constexpr int64_t kShortestRowBytes = 16;
    const int64_t file_bytes =
        database_.Integer("PRAGMA page_count") * database_.Integer("PRAGMA page_size");
    return static_cast<size_t>(std::clamp<int64_t>(
        database_.Integer("SELECT max(rowid) FROM " + table), 0, file_bytes / kShortestRowBytes));
  }

  std::string String(int64_t id) {
    string_.Bind(1, id);
    std::string text(string_.Next() ? string_.Text(0) : "");
    string_.Reset();
    CheckedName(text);
    return text;
  }

  SqliteReader& database() { return database_; }
  const std::vector<Damage>& faults() const { return faults_; }

 private:
  bool Has(const std::string& table) const { return std::ranges::count(tables_, table) > 0; }

  SqliteReader database_;
  SqliteReader for_strings_;  ///< It is used while another thread reads the next rows.
  std::vector<std::string> tables_;
  SqliteQuery string_;
  size_t threads_;
  std::vector<Damage> faults_;
};

StringId InternText(StringPool& pool, std::string_view text) {
  return IsUtf8(text) ? pool.Intern(text) : pool.Intern(DecodeText(text));
}

void RequireTimes(std::optional<int64_t> start_ns, std::optional<int64_t> end_ns) {
  if (!start_ns || !end_ns) throw BadRecord("it has no start or no end");
  if (*end_ns < *start_ns) throw BadRecord("it ends before it starts");
  if (*start_ns < -kMaxTimeNs / 2 || *end_ns > kMaxTimeNs / 2)
    throw BadRecord("its times are out of range");
}

class RangeReader {
 public:
  RangeReader(Export& source, nvtx::Recording& recording) : source_(source), recording_(recording) {
    if (!source.database().HasColumn("ANALYSIS_DETAILS", "startTime")) return;
    SqliteQuery details =
        source.database().Query("SELECT duration, startTime, stopTime FROM ANALYSIS_DETAILS");
    if (!details.Next()) return;
    const int64_t duration_ns = details.Integer(0).value_or(INT64_MAX);
    const Interval machine{details.Integer(1).value_or(0), details.Integer(2).value_or(0)};
    // The export's shift is in every time, those of the machine's clock too.
    int64_t lead_ns = 0;
    if (__builtin_sub_overflow(machine.start, TimeShiftOf(source.database()), &lead_ns)) return;
    // A time that fits both clocks is taken as the capture's, so the two must lie apart.
    if (duration_ns >= 0 && lead_ns > duration_ns) machine_clock_ = {machine, lead_ns};
  }

  void Read() {
    if (!recording_.skips_ranges)
      ReserveLarge(recording_.ranges, source_.MostRowsOf("NVTX_EVENTS"));
    source_.Scan("NVTX_EVENTS",
                 {"eventType", "globalTid", "domainId", "textId", "text", "rowid", "endGlobalTid"},
                 [this](Row row) { Add(row); });
  }

  /// After Read(), also if only a part was salvaged.
  void NameRanges() {
    keys_by_domain_.clear();
    std::vector<StringId> names;
    names.reserve(keys_.size());
    for (const auto& [domain, text] : keys_) {
      const auto found = domains_.find(domain);
      const std::string_view prefix =
          found != domains_.end() && domain.second != 0 ? texts_[found->second] : "";
      names.push_back(
          InternText(recording_.range_names, fmt::format("{}:{}", prefix, texts_[text])));
    }
    for (nvtx::Range& range : recording_.ranges)
      range.name = names[static_cast<size_t>(range.name)];
  }

  int64_t moved_times() const { return moved_times_; }
  int64_t unclosed_ranges() const { return unclosed_ranges_; }

 private:
  using Domain = std::pair<uint32_t, int64_t>;  ///< Ids are per process.

  struct MachineClock {
    Interval capture;  ///< When the capture ran, on this clock.
    int64_t lead_ns;   ///< How far it is ahead of the capture's clock.
  };

  void Add(Row row) {
    enum : uint8_t { kStart, kEnd, kType, kThread, kDomain, kTextId, kText, kId, kEndThread };
    const int64_t type = IntegerIn(row[kType]).value_or(0);
    const std::optional<int64_t> thread = IntegerIn(row[kThread]);
    const Domain domain{ThreadOf(thread).pid, IntegerIn(row[kDomain]).value_or(0)};
    const std::optional<int64_t> text_id = IntegerIn(row[kTextId]);
    const std::string_view own_text = text_id ? "" : CheckedName(TextIn(row[kText]));
    StringId text{};
    if (text_id) {
      text = Registered(*text_id);
    } else if (!recording_.skips_ranges) {
      text = texts_.Intern(own_text);
    }
    if (type == kDomainCreated) domains_.try_emplace(domain, text);
    std::optional<Style> style = StyleOf(type);
    if (!style) return;
    if (style == Style::kStartEnd &&
        IntegerIn(row[kEndThread]).value_or(thread.value_or(0)) != thread)
      style = Style::kCrossThread;

    const std::optional<int64_t> start_ns = OnCaptureClock(IntegerIn(row[kStart]));
    const std::optional<int64_t> end_ns = OnCaptureClock(IntegerIn(row[kEnd]));
    RequireTimes(start_ns, end_ns ? end_ns : start_ns);
    const bool is_unclosed = !end_ns && style != Style::kMark;
    if (is_unclosed) ++unclosed_ranges_;
    if (recording_.skips_ranges) return;
    recording_.ranges.push_back({start_ns.value_or(0), end_ns.value_or(start_ns.value_or(0)),
                                 IntegerIn(row[kId]).value_or(0), ThreadOf(thread),
                                 KeyOf(domain, text), *style, is_unclosed});
  }

  /// nsys 2026.1 writes the ranges that were never closed on the machine's own clock.
  std::optional<int64_t> OnCaptureClock(std::optional<int64_t> time_ns) {
    if (!time_ns || !machine_clock_ || !machine_clock_->capture.Holds({*time_ns, *time_ns}))
      return time_ns;
    ++moved_times_;
    return *time_ns - machine_clock_->lead_ns;
  }

  StringId Registered(int64_t id) {
    const auto [entry, is_new] = registered_.try_emplace(id);
    if (is_new) entry.value() = texts_.Intern(source_.String(id));
    return entry->second;
  }

  /// A domain's name may come after its ranges, so those first get the number of a key.
  StringId KeyOf(const Domain& domain, StringId text) {
    IdMap<StringId>& known = keys_by_domain_[domain];
    const auto [entry, is_new] =
        known.try_emplace(static_cast<int64_t>(text), static_cast<StringId>(keys_.size()));
    if (is_new) keys_.emplace_back(domain, text);
    return entry->second;
  }

  Export& source_;
  nvtx::Recording& recording_;
  std::optional<MachineClock> machine_clock_;
  int64_t moved_times_ = 0;
  int64_t unclosed_ranges_ = 0;
  StringPool texts_;
  IdMap<StringId> registered_;
  std::map<Domain, StringId> domains_;
  std::map<Domain, IdMap<StringId>> keys_by_domain_;
  std::vector<std::pair<Domain, StringId>> keys_;
};

class CudaReader {
 public:
  CudaReader(Export& source, nvtx::Recording& recording) : source_(source), recording_(recording) {}

  void ReadCalls() {
    const std::string table = fmt::format("{}RUNTIME", kCupti);
    ReserveLarge(recording_.calls, source_.MostRowsOf(table));
    source_.Scan(table, {"correlationId", "globalTid", "nameId"}, [this](Row row) {
      const std::optional<int64_t> start_ns = IntegerIn(row[0]);
      const std::optional<int64_t> end_ns = IntegerIn(row[1]);
      RequireTimes(start_ns, end_ns);
      recording_.calls.push_back({start_ns.value_or(0), end_ns.value_or(0), CorrelationIn(row),
                                  ThreadOf(IntegerIn(row[3])),
                                  NameOf(Operation::Kind::kKernel, row[4])});
    });
  }

  void ReadOperations() {
    ReadTable("KERNEL", "demangledName", Operation::Kind::kKernel);
    ReadTable("MEMCPY", "copyKind", Operation::Kind::kCopy);
    ReadTable("MEMSET", "rowid", Operation::Kind::kMemset);
    ReadTable("GRAPH_TRACE", "rowid", Operation::Kind::kGraph);
  }

 private:
  static int64_t CorrelationIn(Row row) {
    const std::optional<int64_t> id = IntegerIn(row[2]);
    return id ? int64_t{static_cast<uint32_t>(*id)} : nvtx::kNoCorrelation;
  }

  /// `key` is the id of a string, or the kind of a copy.
  StringId NameOf(Operation::Kind kind, const Cell& key) {
    const bool has_key = kind == Operation::Kind::kKernel || kind == Operation::Kind::kCopy;
    const int64_t number = has_key ? IntegerIn(key).value_or(-1) : 0;
    IdMap<StringId>& known = names_[static_cast<size_t>(kind)];
    if (const StringId* const name = FindIn(known, number)) return *name;
    const StringId name = InternText(recording_.cuda_names, TextOfName(kind, number));
    return known[number] = name;
  }

  std::string TextOfName(Operation::Kind kind, int64_t key) {
    if (kind == Operation::Kind::kMemset) return "[CUDA memset]";
    if (kind == Operation::Kind::kGraph) return "[CUDA graph]";
    return kind == Operation::Kind::kCopy ? CopyName(key) : source_.String(key);
  }

  void ReadTable(std::string_view table, const std::string& name_column, Operation::Kind kind) {
    constexpr size_t kFirstArgument = 7;
    std::vector<std::string> columns = {"correlationId", "globalPid", "streamId", name_column,
                                        "deviceId"};
    const bool has_arguments =
        kind != Operation::Kind::kKernel || !recording_.skips_kernel_arguments;
    if (recording_.wants_arguments && has_arguments) {
      for (const std::string_view column : ArgumentColumnsOf(kind)) columns.emplace_back(column);
    }
    const std::string name = fmt::format("{}{}", kCupti, table);
    ReserveLarge(recording_.operations, recording_.operations.size() + source_.MostRowsOf(name));
    source_.Scan(name, columns, [&](Row row) {
      const std::optional<int64_t> start_ns = IntegerIn(row[0]);
      const std::optional<int64_t> end_ns = IntegerIn(row[1]);
      RequireTimes(start_ns, end_ns);
      recording_.operations.push_back(
          {start_ns.value_or(0), end_ns.value_or(0), CorrelationIn(row),
           ThreadOf(IntegerIn(row[3])).pid, static_cast<uint32_t>(IntegerIn(row[4]).value_or(0)),
           NameOf(kind, row[5]), static_cast<uint16_t>(IntegerIn(row[6]).value_or(0)), kind});
      if (!recording_.wants_arguments) return;
      recording_.operation_arguments.push_back(recording_.argument_texts.Intern(
          has_arguments ? ArgumentsOf(kind, row.subspan(kFirstArgument)) : ""));
    });
  }

  Export& source_;
  nvtx::Recording& recording_;
  std::array<IdMap<StringId>, 4>
      names_;  ///< By the kind of operation. Calls share those of kernels.
};

}  // namespace

bool IsExport(const Probe& probe) {
  return probe.container == Probe::Container::kSqlite && probe.names.Has("StringIds");
}

void ReadExport(ReadContext& context, nvtx::Recording& recording) {
  recording.is_export = true;
  Export source(context);
  RangeReader ranges(source, recording);
  context.ReadOrSalvage([&ranges] { ranges.Read(); });
  ranges.NameRanges();
  context.ReadOrSalvage([&] {
    CudaReader cuda(source, recording);
    cuda.ReadCalls();
    cuda.ReadOperations();
    ReadProperties(source.database(), recording);
  });
  for (const Damage& fault : source.faults()) context.LoseRecord(fault);

  if (ranges.moved_times() > 0) {
    context.Warn(
        "wrong_clock",
        fmt::format("nsys wrote {} of unclosed ranges on another clock; moved to the capture's",
                    Counted(ranges.moved_times(), "time")));
  }
  if (const int64_t unclosed = ranges.unclosed_ranges(); unclosed > 0)
    context.Warn("unclosed_ranges",
                 Counted(unclosed, "range") + " never closed; taken to end with the last range");
}

}  // namespace tracekit::nsys
