#include "formats/chrome/repair.h"

#include <algorithm>
#include <utility>

#include "base/find_byte.h"
#include "base/json_text.h"
#include "base/text.h"
#include "base/utf8.h"
#include "io/json_scanner.h"
#include "io/json_value.h"

namespace tracekit::chrome {
namespace {

using Status = RepairResult::Status;

constexpr size_t kNone = std::string_view::npos;

/// How far a broken name's end is looked for. Real names reach a few thousand characters.
constexpr size_t kMaxNameBytes = size_t{64} << 10;

bool IsCleanText(std::string_view text) {
  return std::ranges::none_of(text, [](char c) { return c >= '\0' && c < ' '; }) && IsUtf8(text);
}

/// A string that seems to hold one of these has really run on into other fields or events.
bool HasEventKey(std::string_view text) {
  return text.find("\"ph\":") != kNone || text.find("\"ts\":") != kNone;
}

/// What a string holds, given the raw text between its outer quotes.
std::string ContentOf(std::string_view raw) {
  std::string token = "\"";
  for (std::string_view rest = raw; !rest.empty();) {
    const char32_t c = TakeCodePoint(rest).value_or(kReplacementCharacter);
    if (c == '\\' && !rest.empty() && rest.front() >= ' ') {
      token.append({'\\', rest.front()});
      rest.remove_prefix(1);
    } else if (c == '"' || c < ' ') {
      std::string quoted;
      AppendJsonString(quoted, std::string(1, static_cast<char>(c)));
      token += quoted.substr(1, quoted.size() - 2);
    } else {
      AppendUtf8(token, c);
    }
  }
  // One bad escape shows that the writer escaped nothing, so `\n` too is a backslash and an n.
  return UnescapeJsonString(token + '"').value_or(std::string(raw));
}

class Repairer {
 public:
  /// With `trusts_template`, a name runs up to the `pid` that follows it in Kineto's template.
  Repairer(std::string_view text, bool trusts_template)
      : text_(text), trusts_template_(trusts_template) {}

  RepairResult Run(std::string& out) {
    if (!Value('{', "", 0))
      return {.status = has_reached_end_ ? Status::kNeedsMore : Status::kBroken, .limit = limit_};
    out += out_;
    return {.status = is_changed_ ? Status::kRepaired : Status::kValid, .length = at_};
  }

 private:
  /// The first character from `at` on that is no white space, and `at` moved to it.
  char NextAt(size_t& at) {
    while (at < text_.size() && IsSpace(text_[at])) ++at;
    has_reached_end_ |= at >= text_.size();
    return at < text_.size() ? text_[at] : '\0';
  }

  /// The next quote from `at` on that no backslash escapes.
  size_t FindQuote(size_t at) {
    while (at < text_.size()) {
      at += FindFirstOf(text_.substr(at), '"', '\\');
      if (at < text_.size() && text_[at] == '"') return at;
      at += 2;
    }
    has_reached_end_ = true;
    return kNone;
  }

  /// Whether JSON could go on like this after a string in `container`.
  bool CanFollowString(size_t at, char container) {
    const char next = NextAt(at);
    if (next == (container == '[' ? ']' : '}')) {
      const size_t after = text_.find_first_not_of(" \t\r\n", at + 1);
      return after == kNone || text_[after] == ',' || text_[after] == ']' || text_[after] == '}';
    }
    if (next != ',' || container == '[') return next == ',';
    if (const char first = NextAt(++at); first != '"') return first == '}' || first == ',';
    at = FindQuote(at + 1);
    if (at == kNone) return false;
    ++at;
    return NextAt(at) == ':';
  }

  size_t FindNameEnd(size_t begin) {
    std::string_view rest = text_.substr(begin, kMaxNameBytes);
    for (const std::string_view other_field : {"\"ph\":", "\"args\":", "\"cat\":"}) {
      rest = rest.substr(0, rest.find(other_field));
    }
    const size_t pid = rest.find("\"pid\":");
    if (pid == kNone) return kNone;
    const std::string_view before = rest.substr(0, rest.find_last_not_of(" \t\r\n", pid - 1) + 1);
    return before.ends_with("\",") ? begin + before.size() - 2 : kNone;
  }

  /// The end of a path such as `"C:\dir\"`, where an earlier bad escape shows that the last
  /// backslash is none either.
  size_t FindPathEnd(char container) {
    const size_t quote = text_.find('"', at_ + 1);
    if (quote == kNone || text_[quote - 1] != '\\') return kNone;
    const std::string before(text_.substr(at_, text_.find_last_not_of('\\', quote - 1) + 1 - at_));
    return !UnescapeJsonString(before + '"') && CanFollowString(quote + 1, container) ? quote
                                                                                      : kNone;
  }

  /// Writes the string from the quote at `at_` to the one at `end`.
  void WriteString(size_t end) {
    const std::string_view token = text_.substr(at_, end + 1 - at_);
    const std::string_view raw = token.substr(1, token.size() - 2);
    const bool is_plain = FindFirstOf(raw, '"', '\\') == raw.size();
    if (IsCleanText(raw) &&
        (is_plain || (FindQuote(at_ + 1) == end && UnescapeJsonString(token)))) {
      out_ += token;
    } else {
      AppendJsonString(out_, ContentOf(raw));
      is_changed_ = true;
    }
    at_ = end + 1;
  }

  bool String(char container, std::string_view key, int depth) {
    const bool is_event_name = depth == 1 && key == "name";
    size_t end = trusts_template_ && is_event_name ? FindNameEnd(at_ + 1) : kNone;
    if (end == kNone) end = FindPathEnd(container);
    if (end == kNone) {
      // An event's other own fields never hold a user's text, so a quote there is real damage.
      const bool may_hold_quotes = depth != 1 || container == '[' || is_event_name;
      end = FindQuote(at_ + 1);
      while (may_hold_quotes && end != kNone && !CanFollowString(end + 1, container) &&
             !has_reached_end_) {
        const size_t previous = std::exchange(end, FindQuote(end + 1));
        if (end != kNone && HasEventKey(text_.substr(previous, end + 2 - previous))) return false;
      }
      if (has_reached_end_) return false;
    }
    WriteString(end);
    return true;
  }

  bool Word(bool may_be_null) {
    const size_t end = text_.find_first_of(",}]\n\"{[", at_);
    has_reached_end_ |= end == kNone;
    if (end == kNone) return false;
    const std::string_view word = Trim(text_.substr(at_, end - at_));
    const bool is_valid = IsJsonNumber(word) || word == "true" || word == "false" || word == "null";
    out_ += is_valid ? word : "null";
    is_changed_ |= !is_valid;
    at_ = end;
    if (!is_valid && !may_be_null) return false;
    return IsCleanText(word) && word.find(':') == kNone;  // Else it is no word, but wreckage.
  }

  bool Item(char container, int depth) {
    std::string_view key;
    if (container == '{') {
      const size_t end = NextAt(at_) == '"' ? FindQuote(at_ + 1) : kNone;
      if (end == kNone) return false;
      key = text_.substr(at_ + 1, end - at_ - 1);
      WriteString(end);
      if (NextAt(at_) != ':') return false;
      out_ += text_[at_++];
    }
    return Value(container, key, depth);
  }

  bool Items(int depth) {
    const char opener = text_[at_++];
    const char closer = opener == '{' ? '}' : ']';
    out_ += opener;
    for (int items = 0;; ++items) {
      int commas = 0;
      for (; NextAt(at_) == ','; ++at_) ++commas;
      const bool is_closed = NextAt(at_) == closer;
      is_changed_ |= commas != (items > 0 && !is_closed ? 1 : 0);
      if (is_closed) break;
      if (items > 0 && commas == 0) return false;
      if (items > 0) out_ += ',';
      if (!Item(opener, depth + 1)) return false;
    }
    out_ += text_[at_++];
    return true;
  }

  bool Value(char container, std::string_view key, int depth) {
    const char first = NextAt(at_);
    if (has_reached_end_) return false;
    if (depth > kMaxJsonDepth) limit_ = TooDeepJson();
    if (++values_ > kMaxJsonValues) limit_ = TooManyJsonValues();
    if (!limit_.empty()) return false;
    if (first == '{' || first == '[') return Items(depth);
    return first == '"' ? String(container, key, depth)
                        : Word(depth != 1 || (key != "ts" && key != "dur"));
  }

  std::string_view text_;
  bool trusts_template_;
  std::string out_;
  size_t at_ = 0;
  size_t values_ = 0;
  std::string limit_;
  bool is_changed_ = false;
  bool has_reached_end_ = false;
};

}  // namespace

RepairResult RepairValue(std::string_view text, std::string& out) {
  // In a valid event `pid` need not follow the name, so the template is trusted only in a bad one.
  const size_t size = out.size();
  RepairResult plain = Repairer(text, false).Run(out);
  if (plain.status == Status::kValid) return plain;

  std::string guided_out;
  RepairResult guided = Repairer(text, true).Run(guided_out);
  if (guided.status != Status::kRepaired) return plain;
  out.replace(size, out.size() - size, guided_out);
  return guided;
}

}  // namespace tracekit::chrome
