#include "downloads.h"

#include <fmt/format.h>

#include <algorithm>

#include "export_page.h"
#include "io/zip_writer.h"
#include "layer_subject.h"
#include "output/groups.h"
#include "output/output_format.h"
#include "output/row_options.h"
#include "subjects.h"

namespace tracekit::view {
namespace {

/// Returns what the format has to say.
Diagnostics WriteTo(const std::string& path, const Report& report, const Diagnostics& diagnostics,
                    const OutputFormat& format) {
  const std::vector<std::string_view> documents = report.document.value_or(Document()).formats;
  const bool is_document = std::ranges::count(documents, format.name) > 0;
  if (!is_document &&
      (report.tables.empty() || format.shape == OutputFormat::Shape::kDocument ||
       !report.name.ends_with(format.only_report) || format.name.starts_with("ttnn")))
    throw Error(fmt::format("the format {} cannot hold the report '{}'", format.name, report.name));
  OutputFile file(path);
  Diagnostics of_writing;
  WriteReport(report, diagnostics, is_document ? OutputFormatNamed(kXprofFormat) : format,
              {.diagnostics = &of_writing}, file, false);
  file.Commit();
  return of_writing;
}

Diagnostics WriteWholeReport(const std::string& path, Workspace& workspace, const Fields& request,
                             const OutputFormat& format) {
  const TrackRows track_rows = format.name == "chrome" ? TrackRows::kWith : TrackRows::kWithout;
  Diagnostics of_reading;
  Diagnostics of_writing;
  SubjectOf(workspace, request.Object("subject"), track_rows)
      .compute(of_reading, [&](Computed computed) {
        Report& report = computed.report;
        if (request.Flag("group") && !report.tables.empty())
          report.tables = TablesByName(report.tables.front());
        of_writing = WriteTo(path, report, of_reading, format);
      });
  return of_writing;
}

class CsvArchive {
 public:
  void Add(const std::string& name, const Table& table) {
    members_.push_back({name + ".csv", fmt::format("{}/{}", directory_.path(), members_.size())});
    WriteTo(members_.back().path, {.tables = {table}}, {}, OutputFormatNamed("csv"));
  }

  void AddReport(const OpenReport& open) {
    const std::string& name = open.computed.report.name;
    for (const FramePointer& frame : open.tables) {
      const std::string stem =
          stems_.For(frame->layout.name == name ? name : name + "." + frame->layout.name);
      Add(stem, frame->AsTable());
    }
    if (name == "calls") {
      for (const Group& group : SplitByName(open.tables.front()->AsTable()))
        Add("operations/" + group.file_stem, group.table);
    }
    for (const Diagnostic& diagnostic : open.diagnostics) {
      if (diagnostic.severity >= Severity::kWarning) Note(name, diagnostic.Text());
    }
  }

  void Note(std::string_view report, std::string_view text) {
    notes_ += fmt::format("{}: {}\n", report, text);
  }

  void WriteAs(const std::string& path) {
    if (members_.empty()) throw Error("the run has no table; " + notes_);
    if (!notes_.empty()) {
      directory_.Create("notes").Write(notes_);
      members_.push_back({"notes.txt", directory_.path() + "/notes"});
    }
    WriteZip(path, members_);
  }

 private:
  TemporaryDirectory directory_;
  UniqueStems stems_;
  std::vector<ZipMember> members_;
  std::string notes_;
};

void WriteRunAsZip(const std::string& path, Workspace& workspace, const std::string& id) {
  Diagnostics repeated_later;
  CsvArchive archive;
  for (const ReportKind* const kind :
       ReportsOf(workspace.runs.Open(workspace.runs.Find(id), repeated_later))) {
    if (!kind->has_tables()) continue;
    try {
      archive.AddReport(*OpenSubject(workspace, RunSubject(id, kind->name)));
    } catch (const Error& error) {
      archive.Note(kind->name, fmt::format("left out: {}", error.what()));
    }
  }
  archive.WriteAs(path);
}

PageContents ContentsAskedFor(const Workspace& workspace, const Fields& subject) {
  if (subject.Has("ref"))
    return {.dumps = {{subject.Text("ref"), subject.Text("test"),
                       WithGivenOptions(OptionsIn(subject), workspace.folders)}}};
  const Choice choice{subject.TextIfAny(subject.Has("base") ? "mode" : "report").value_or(""),
                      OptionsIn(subject)};
  if (subject.Has("base"))
    return {.compared = {subject.Text("base"), subject.Text("new")}, .mode = choice};
  return {.runs = {subject.Text("run")}, .report = choice};
}

}  // namespace

Table VisibleRows(Workspace& workspace, const Fields& request) {
  const FramePointer frame = workspace.cache.FrameNumbered(request.CountIfAny("frame").value_or(0));
  Table table = frame->AsTable();
  table.rows = [frame, rows = table.rows](const RowVisitor& visit) { rows(visit); };
  if (!request.Has("columns")) return table;
  return WithRowOptions(table, {.columns = request.Texts("columns")});
}

Download MakeDownload(Workspace& workspace, const Fields& request) {
  const std::string name = request.Text("format");
  const TemporaryDirectory directory;
  const std::string path = directory.path() + "/download";
  Download download{.extension = "." + name};
  if (name == "zip") {
    WriteRunAsZip(path, workspace, request.Object("subject").Text("run"));
  } else if (name == "html") {
    const PageContents contents = ContentsAskedFor(workspace, request.Object("subject"));
    directory.Create("download").Write(ExportPage(workspace, contents, download.diagnostics));
    // The others are about the input, and the user has them in sight.
    std::erase_if(download.diagnostics, [](const Diagnostic& entry) {
      return std::string_view(entry.code) != "rows_left_out";
    });
  } else {
    const OutputFormat& format = OutputFormatNamed(name);
    download.extension = format.extension;
    download.diagnostics =
        request.Has("frame")
            ? WriteTo(path, {.name = "rows", .tables = {VisibleRows(workspace, request)}}, {},
                      format)
            : WriteWholeReport(path, workspace, request, format);
  }
  download.file = std::make_shared<const File>(File::OpenForReading(path));
  return download;
}

int64_t Downloads::Offer(Download download) {
  constexpr size_t kMostWaiting = 8;
  const std::scoped_lock lock(mutex_);
  if (waiting_.size() == kMostWaiting) waiting_.erase(waiting_.begin());
  waiting_.emplace(next_number_, std::move(download));
  return next_number_++;
}

Download Downloads::Take(int64_t number) {
  const std::scoped_lock lock(mutex_);
  auto taken = waiting_.extract(number);
  if (!taken) throw Refusal(Status::kGone, "the file has been fetched already (export it again)");
  return std::move(taken.mapped());
}

}  // namespace tracekit::view
