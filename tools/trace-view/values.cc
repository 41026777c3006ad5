#include "values.h"

#include "answers.h"
#include "base/string_pool.h"
#include "store/arg_template.h"

namespace tracekit::view {
namespace {

class Templates {
 public:
  void Write(std::string_view text, JsonWriter& json) {
    splitter_.Split(text);
    const size_t known = texts_.size();
    const StringId number = texts_.Intern(splitter_.text());
    if (texts_.size() > known) bytes_ += splitter_.text().size();
    json.Array([&] {
      json.Integer(static_cast<int64_t>(number));
      for (const int64_t counter : splitter_.counters()) WriteCell(counter, json);
    });
  }

  void WriteAll(JsonWriter& json) const {
    json.Array([&] {
      for (size_t i = 0; i < texts_.size(); ++i) json.String(texts_[static_cast<StringId>(i)]);
    });
  }

  size_t bytes() const { return bytes_; }

 private:
  store::ArgSplitter splitter_;
  StringPool texts_;
  size_t bytes_ = 0;
};

}  // namespace

void WriteValues(const Frame& frame, std::span<const size_t> columns,
                 std::span<const uint32_t> rows, bool uses_templates, JsonWriter& json) {
  constexpr size_t kMostBytes = size_t{2} << 20;  // It keeps the page's memory small.
  Templates templates;
  std::vector<std::string> lists(columns.size());  // The cells of each column, with commas.
  size_t bytes = 0;
  for (size_t row = 0; row < rows.size() && bytes + templates.bytes() < kMostBytes; ++row) {
    bytes = 0;
    for (size_t i = 0; i < columns.size(); ++i) {
      if (row > 0) lists[i] += ',';
      JsonWriter cell_json(lists[i]);
      const Cell cell = (*frame.columns[columns[i]])[rows[row]];
      const bool is_json = frame.layout.columns[columns[i]].unit == Unit::kJson;
      if (uses_templates && is_json && !TextIn(cell).empty()) {
        templates.Write(TextIn(cell), cell_json);
      } else {
        WriteCell(cell, cell_json);
      }
      bytes += lists[i].size();
    }
  }
  json.Key("columns").ArrayOf(lists, [&json](const std::string& list) {
    json.RawValue().append("[").append(list).append("]");
  });
  if (uses_templates) templates.WriteAll(json.Key("templates"));
}

}  // namespace tracekit::view
