#include "catalog/run.h"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <filesystem>
#include <set>

#include "base/checked.h"
#include "catalog/nsys_sources.h"
#include "catalog/run_directory.h"
#include "catalog/stored_run.h"
#include "formats/table/table.h"
#include "formats/tensor/tensor.h"

namespace tracekit {
namespace {

std::string_view AdviceOn(const Identification& unread, std::string_view path) {
  if (unread.format != nullptr) return unread.format->advice;
  if (tensor::IsNamedAsDump(path)) return tensor::kAdviceOnDumps;
  if (path.ends_with("NO_MODULE.hlo_proto.pb"))
    return "so XProf marks a profile that has no module";
  if (unread.probe.container == Probe::Container::kEmpty)
    return "did the program that writes it fail?";
  return table::IsNamedAsCsv(path) ? "--from csv takes any table"
                                   : "--help lists the input formats";
}

/// An empty one is a profile that failed.
bool IsNamedAsProfile(std::string_view path) {
  return path.ends_with(".sqlite") || path.ends_with(".nsys-rep") || path.ends_with(".qdrep");
}

Source OpenFile(const std::string& path, const RunOptions& options) {
  if (path == "-" && isatty(STDIN_FILENO) != 0) {
    throw Error("stdin: is a terminal (pipe a trace in, or name a file)");
  }
  Input input(path, options.progress);
  const InputFormat* format = options.from;
  if (format == nullptr) {
    Identification found = Identify(input);
    if (found.probe.damage && found.is_obscured()) throw Error(found.probe.damage->what());
    if (options.takes_empty_as_nsys && !IsNamedAsProfile(path) &&
        found.probe.container == Probe::Container::kEmpty)
      found.format = &InputFormatNamed(kNsysTraceFormat);
    if (options.takes_text_as_csv && found.format == nullptr &&
        found.probe.container == Probe::Container::kText)
      found.format = &AnyCsvFormat();
    if (found.format == nullptr || found.format->content == InputFormat::Content::kUnread) {
      throw Error(
          fmt::format("{}: {} ({})", input.name(), found.Description(), AdviceOn(found, path)));
    }
    format = found.format;
  }
  SourceName name{.in_run = std::filesystem::path(input.name()).filename().string(),
                  .in_messages = input.name()};
  return {std::move(name), std::move(input), format};
}

Run OpenStored(const std::string& input, const RunOptions& options, Diagnostics& diagnostics) {
  try {
    const auto store =
        std::make_shared<store::Store>(OpenStore(options.store, store::Store::Use::kRead));
    Run run = OpenStoredRun(store, store->Find(input.substr(1)), options, diagnostics);
    run.name = input;
    return run;
  } catch (const Error& error) {
    if (!IdentityOf(input)) throw;
    throw Error(fmt::format("{}; for the file of that name, write ./{}", error.what(), input));
  }
}

}  // namespace

bool Run::Has(InputFormat::Content content) const {
  return std::ranges::any_of(
      sources, [content](const Source& source) { return source.format->content == content; });
}

void Run::Read(Source& source, Diagnostics& diagnostics,
               const std::function<void(ReadContext&)>& read) const {
  const size_t readers = is_sequential ? 1 : sources.size();
  ReadContext context(source.input, diagnostics,
                      {.salvage = options.salvage, .has_spare_thread = options.jobs > readers},
                      source.companions);
  try {
    BlameOverflowOn(source.input.name(), [&] { context.ReadOrSalvage([&] { read(context); }); });
  } catch (const std::bad_alloc&) {
    throw Error(source.input.name() + ": out of memory while reading it (fewer --jobs need less)");
  }
}

void Run::ReadWhole(Diagnostics& diagnostics, const std::function<void()>& read) const {
  try {
    read();
  } catch (const Damage& damage) {
    if (sources.size() == 1 && sources.front().format->content == InputFormat::Content::kModule)
      throw;
    if (!options.salvage) throw Error(fmt::format("{} (--salvage leaves it out)", damage.what()));
    diagnostics.push_back(
        {Severity::kLoss, "lost_module", "", fmt::format("{}; left it out", damage.what())});
  }
}

Run FindFiles(const std::string& input, const RunOptions& options, Diagnostics& diagnostics) {
  const std::string name = input == "-" ? "stdin" : input;
  Run run{.name = name, .origin = name, .options = options};
  std::error_code error;
  if (input != "-" && std::filesystem::is_directory(input, error)) {
    run.sources = OpenDirectory(input, options, diagnostics);
  } else {
    run.sources.push_back(OpenFile(input, options));
  }
  std::set<std::string> attached;  // The profiles of a job's hosts share their modules.
  for (Source& source : run.sources) {
    if (source.format->find_companions == nullptr || !source.input.path()) continue;
    for (const std::string& path : source.format->find_companions(source.input.name())) {
      if (attached.insert(path).second || source.format->content != InputFormat::Content::kProfile)
        source.companions.emplace_back(path);
    }
  }
  return run;
}

void PrepareForReading(Run& run, Diagnostics& diagnostics) {
  Progress* const progress = run.options.progress;
  for (Source& source : run.sources) {
    ExportIfCapture(source, progress, diagnostics);
    if (progress != nullptr) progress->total_bytes += source.input.size_bytes();
  }
}

Run OpenRun(const std::string& input, const RunOptions& options, Diagnostics& diagnostics) {
  if (input.empty()) throw Error("the input's name is empty (is a shell variable unset?)");
  Run run = input.starts_with('@') ? OpenStored(input, options, diagnostics)
                                   : FindFiles(input, options, diagnostics);
  PrepareForReading(run, diagnostics);
  return run;
}

Run OpenRun(std::span<const std::string> inputs, const RunOptions& options,
            Diagnostics& diagnostics) {
  if (inputs.size() == 1) return OpenRun(inputs.front(), options, diagnostics);
  if (std::ranges::count(inputs, "-") > 1) throw Error("stdin can be read only once");
  Run run{.name = inputs.front() + " and the other inputs",
          .origin = inputs.front(),
          .options = options};
  std::set<std::pair<FileIdentity, std::string>> seen;
  for (const std::string& input : inputs) {
    Run part = OpenRun(input, options, diagnostics);
    run.options.salvage |= part.options.salvage;
    for (Source& source : part.sources) {
      if (!seen.emplace(source.input.identity(),
                        part.stored ? part.stored->uid + source.name.in_run : "")
               .second) {
        diagnostics.push_back({Severity::kNote, "given_twice", source.name.in_messages,
                               "is the same recording as another input, and counts once"});
        continue;
      }
      source.name.in_run = source.name.in_messages;
      run.sources.push_back(std::move(source));
    }
  }
  JoinNsysFiles(run.sources, diagnostics);
  return run;
}

}  // namespace tracekit
