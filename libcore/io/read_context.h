/// What a reader is given, and the one place where damage becomes an error or a stated loss.
#pragma once

#include <functional>
#include <span>
#include <stdexcept>
#include <string>
#include <string_view>

#include "base/diagnostics.h"
#include "base/error.h"
#include "io/input.h"

namespace tracekit {

/// Thrown by a decoder for a JSON object or a table's row that is well formed but makes no sense.
/// The reader gives it its place in the file, and `--salvage` leaves that record out.
class BadRecord : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// The longest real names, of C++ kernels, have some tens of kilobytes.
constexpr size_t kLongestName = size_t{1} << 20;

[[noreturn]] void ThrowLongName(std::string_view name);

/// Returns the name, or throws BadRecord. Reports copy a name for each row that has it.
inline std::string_view CheckedName(std::string_view name) {
  if (name.size() > kLongestName) ThrowLongName(name);
  return name;
}

struct ReadPolicy {
  bool salvage = false;

  /// How many threads a reader may use on this file, its own included.
  size_t threads = 1;
};

class ReadContext {
 public:
  ReadContext(const Input& input, Diagnostics& diagnostics, ReadPolicy policy,
              std::span<const Input> companions = {})
      : input_(input), companions_(companions), diagnostics_(diagnostics), policy_(policy) {}

  const Input& input() const { return input_; }
  Diagnostics& diagnostics() { return diagnostics_; }
  ReadPolicy policy() const { return policy_; }

  /// The same policy for each file that belongs to this one.
  std::vector<ReadContext> ForCompanions() const;

  /// Runs `read`. If that meets damage, it is an error, or with `--salvage` the loss of the rest.
  void ReadOrSalvage(const std::function<void()>& read);

  /// One record is unreadable: an error, or with `--salvage` a counted loss.
  void LoseRecord(const Damage& damage);

  /// For what may recur, such as a repair. Each code gives one warning, which has the first place
  /// and the number of repeats.
  void WarnAt(DiagnosticCode code, std::string_view place, std::string_view what);

  void Warn(DiagnosticCode code, std::string message);

  /// For text at `place` that is not UTF-8: returns it as UTF-8, and warns that it was decoded.
  std::string DecodeText(std::string_view bytes, std::string_view place);

 private:
  struct Tally {
    DiagnosticCode code;
    size_t diagnostic;
    std::string first_message;
    int64_t count;
  };

  void Count(Severity severity, DiagnosticCode code, std::string message);
  void RequireSalvage(const Damage& damage) const;

  const Input& input_;
  std::span<const Input> companions_;
  Diagnostics& diagnostics_;
  ReadPolicy policy_;
  std::vector<Tally> tallies_;
};

}  // namespace tracekit
