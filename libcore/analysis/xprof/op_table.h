/// Operations with their times and costs, added up over cores, threads and hosts. Sums are real
/// numbers: those are exact for two hours of picoseconds, and cannot overflow.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <unordered_map>
#include <vector>

#include "analysis/xprof/hardware.h"
#include "analysis/xprof/job.h"

namespace tracekit::xprof {

/// 0 if the divisor is, as in XProf.
inline double Ratio(double part, double whole) { return whole != 0 ? part / whole : 0; }

constexpr double kPsPerUs = 1e6;
constexpr double kPsPerMs = 1e9;
constexpr double kPsPerS = 1e12;

struct Times {
  double occurrences = 0;
  double total_ps = 0;
  double self_ps = 0;
  double allocations = 0;  ///< XProf counts these among the occurrences, and so do we.

  void Add(int64_t duration_ps, int64_t own_ps) {
    ++occurrences;
    total_ps += static_cast<double>(duration_ps);
    self_ps += static_cast<double>(own_ps);
  }
  Times& operator+=(const Times& other);
};

struct Work {
  double flops = 0;
  double model_flops = 0;
  double bytes = 0;
  PerMemory traffic{};
  bool has_traffic = false;  ///< Otherwise all its bytes are taken for HBM's.

  /// Adds `other` that many times.
  void Add(const Work& other, double count = 1);
};

struct Op {
  std::string name;  ///< An HLO instruction's, or else the framework's.
  std::string category;
  bool is_hlo = false;
  bool is_named_by_kernel =
      false;  ///< It ran in a command buffer, and its instruction is not known.
  uint64_t program_id = 0;
  std::string program_name;
  size_t host = 0;  ///< The first that ran it.
  std::string expression;
  std::string framework_op;  ///< `NAME:TYPE`.
  std::string deduplicated_name;
  std::string source;
  bool is_eager = false;
  bool is_autotuned = false;
  bool is_on_sparse_core = false;
  bool uses_tensor_cores = false;
  Work each;  ///< Of one occurrence.
  Times times;

  Program program() const { return {program_id, program_name, host}; }
  Work TotalWork() const;

  /// Its time and work are mostly those of the operations in it.
  bool encloses_others() const;

  bool is_infeed_or_outfeed() const;
};

class OpTable {
 public:
  void BeginHost(size_t host) { host_ = host; }

  /// The operation with that key. `describe` is called if it is new.
  Op& At(const std::string& key, const std::function<Op()>& describe);

  /// A core's or a thread's time from its first operation to its last, and the idle part of that.
  void AddSpan(double span_ps, double idle_ps);

  /// Looks up in their modules the HLO operations that have no category yet. No more can be added
  /// after this.
  void Resolve(const Job& job);

  /// By self time, then by name. No more can be added after this.
  void Sort();

  const std::vector<Op>& ops() const { return ops_; }
  double span_ps() const { return span_ps_; }
  double idle_ps() const { return idle_ps_; }
  double busy_ps() const;

  /// More than the span where streams overlap.
  double total_ps() const { return busy_ps() + idle_ps_; }

 private:
  std::vector<Op> ops_;
  std::unordered_map<std::string, size_t> positions_;
  size_t host_ = 0;
  double span_ps_ = 0;
  double idle_ps_ = 0;
};

void SortBySelfTime(std::vector<Op>& ops);

/// What some work achieved in some time.
struct Rates {
  Rates(const Work& work, double time_ps, const Hardware& hardware);

  double gflops_per_s;
  double model_gflops_per_s;
  double gib_per_s;
  PerMemory gib_per_s_of{};
  double intensity;  ///< FLOPs a byte.
  PerMemory intensity_of{};
  double compute_utilization = 0;
  double memory_utilization = 0;  ///< Of the busiest memory.
  double bottleneck_intensity = 0;
  std::string_view bound_by = "Unknown";
};

constexpr double kBytesPerGib = 1 << 30;

}  // namespace tracekit::xprof
