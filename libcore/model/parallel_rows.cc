#include "model/parallel_rows.h"

#include <algorithm>
#include <vector>

#include "base/pipeline.h"
#include "base/text_arena.h"

namespace tracekit {
namespace {

struct MadeRows {
  size_t first = 0;
  size_t end = 0;
  std::vector<Cell> cells;
  std::vector<size_t> widths;
  TextArena texts;

  void Make(const RowMaker& make) {
    cells.clear();
    widths.clear();
    texts.Clear();
    make(first, end, [this](Row row) {
      cells.insert(cells.end(), row.begin(), row.end());
      widths.push_back(row.size());
      for (Cell& cell : std::span(cells).last(row.size())) {
        if (auto* const text = std::get_if<std::string_view>(&cell)) *text = texts.Keep(*text);
      }
    });
  }

  void Visit(const RowVisitor& visit) const {
    Row rest = cells;
    for (const size_t width : widths) {
      visit(rest.first(width));
      rest = rest.subspan(width);
    }
  }
};

}  // namespace

void VisitRowsMadeInParallel(size_t count, size_t threads, const RowMaker& make,
                             const RowVisitor& visit) {
  constexpr size_t kRowsPerPiece = 512;
  size_t next = 0;
  const auto take_next = [&](MadeRows& rows) {
    rows.first = next;
    rows.end = next = std::min(next + kRowsPerPiece, count);
    return rows.first < count;
  };
  std::vector<MadeRows> pieces;
  RunPipeline(
      threads, pieces, take_next, [&make](MadeRows& rows) { rows.Make(make); },
      [&visit](const MadeRows& rows) { rows.Visit(visit); });
}

}  // namespace tracekit
