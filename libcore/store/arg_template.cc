#include "store/arg_template.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/find_byte.h"
#include "base/text.h"
#include "store/schema.h"

namespace tracekit::store {
namespace {

/// More than a kernel's registers or shared memory take, and little beside a file's events.
constexpr size_t kValuesOfACounter = 128;

constexpr size_t kMaxKeys = 4096;

/// Only digits that `%d` would print the same way.
std::optional<int64_t> PlainInteger(std::string_view digits) {
  if (digits.empty() || (digits.size() > 1 && digits.front() == '0')) return std::nullopt;
  return ParseInteger(digits);
}

}  // namespace

bool ArgSplitter::IsCounter(std::string_view key, int64_t value) {
  const Fingerprint fingerprint = FingerprintOf(key);
  if (values_by_key_.size() == kMaxKeys && !values_by_key_.contains(fingerprint)) return false;
  std::vector<int64_t>& values = values_by_key_[fingerprint];
  if (values.size() == kValuesOfACounter) return true;
  const auto place = std::ranges::lower_bound(values, value);
  if (place == values.end() || *place != value) values.insert(place, value);
  return false;
}

void ArgSplitter::AppendLiteral(std::string_view text) {
  for (size_t percent = 0; (percent = FindFirstOf(text, '%')) < text.size();) {
    template_.append(text.substr(0, percent + 1)) += '%';
    text.remove_prefix(percent + 1);
  }
  template_ += text;
}

// Any digits can be cut out and put back, so this need not parse JSON. It looks for `"key":12`,
// and for `"key":"12`, as JAX writes numbers.
void ArgSplitter::Split(std::string_view args) {
  template_.clear();
  counters_.clear();
  size_t copied = 0;
  for (size_t colon = args.find(':', 2); colon != std::string_view::npos;
       colon = args.find(':', colon + 1)) {
    if (counters_.size() == kCountersPerEvent) break;
    if (args[colon - 1] != '"') continue;
    std::string_view rest = args.substr(colon + 1);
    if (rest.starts_with('"')) rest.remove_prefix(1);
    const size_t begin = args.size() - rest.size();
    const std::optional<int64_t> value = PlainInteger(TakeDigits(rest));
    if (!value || rest.starts_with('.')) continue;

    const size_t key_begin = args.rfind('"', colon - 2) + 1;
    if (!IsCounter(args.substr(key_begin, colon - key_begin), *value)) continue;
    AppendLiteral(args.substr(copied, begin - copied));
    template_ += "%d";
    counters_.push_back(*value);
    copied = args.size() - rest.size();
  }
  AppendLiteral(args.substr(copied));
}

void AppendArgs(std::string& out, std::string_view text, std::span<const int64_t> counters) {
  size_t next = 0;
  for (size_t percent = 0; (percent = FindFirstOf(text, '%')) + 1 < text.size();) {
    out += text.substr(0, percent);
    if (text[percent + 1] == 'd') {
      const fmt::format_int digits(next < counters.size() ? counters[next++] : 0);
      out.append(digits.data(), digits.size());
    } else {
      out += '%';
    }
    text.remove_prefix(percent + 2);
  }
  out += text;
}

}  // namespace tracekit::store
