#include "run/run.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/checked.h"

namespace tracekit {

bool Run::Gives(Content content) const {
  return std::ranges::any_of(
      sources, [content](const Source& source) { return source.format->Gives(content); });
}

Run Run::Narrowed(std::span<const Content> contents, std::string_view need,
                  Diagnostics& diagnostics) const {
  const auto is_left_out = [contents](const Source& source) {
    return !source.format->GivesAnyOf(contents);
  };
  Run narrow = *this;
  std::erase_if(narrow.sources, is_left_out);

  for (const Source& source : sources) {
    if (!is_left_out(source)) continue;
    const std::string why = fmt::format("is {}, but {}", source.format->description, need);
    if (narrow.sources.empty()) throw Error((stored ? name : source.input.name()) + ": " + why);
    diagnostics.push_back({source.format->is_bare_module() ? Severity::kNote : Severity::kWarning,
                           "left_out", source.input.name(), "left out: it " + why});
  }
  return narrow;
}

Run Run::InTurn() const {
  Run run = *this;
  run.is_read_in_turn = true;
  return run;
}

size_t Run::ThreadsPerSource() const {
  const size_t readers = is_read_in_turn ? 1 : std::max<size_t>(sources.size(), 1);
  return (options.jobs + readers - 1) / readers;
}

void Run::Read(const Source& source, Diagnostics& diagnostics,
               const std::function<void(ReadContext&)>& read) const {
  ReadContext context(source.input, diagnostics,
                      {.salvage = options.salvage, .threads = ThreadsPerSource()},
                      source.companions);
  try {
    BlameOverflowOn(source.input.name(), [&] { context.ReadOrSalvage([&] { read(context); }); });
  } catch (const std::bad_alloc&) {
    throw Error(source.input.name() + ": out of memory while reading it (fewer --jobs need less)");
  }
}

}  // namespace tracekit
