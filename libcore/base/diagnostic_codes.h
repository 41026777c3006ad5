/// Every code that a diagnostic can have. Scripts rely on the codes, so never rename one.
/// scripts/generate makes docs/messages.md from this table.
#pragma once

#include <array>
#include <string>
#include <string_view>

namespace tracekit {

struct CodeMeaning {
  std::string_view code;
  std::string_view meaning;  ///< One sentence, in Markdown.
};

/// In the order of the codes.
inline constexpr auto kDiagnosticCodes = std::to_array<CodeMeaning>({
    {"aborted_calls",
     "A TT-NN capture marks some calls as aborted: they failed before they ended."},
    {"added_up", "The run has several recordings, and the report combines them."},
    {"assumed_bfloat16",
     "An array does not say which 16-bit type it holds, and was read as bfloat16."},
    {"buffers_estimated",
     "A ttnn-visualizer database does not state some buffers exactly, so its peaks of memory may "
     "be too high."},
    {"cells_cut", "Some texts are longer than an Excel cell allows, and were cut."},
    {"channels_last",
     "One side's layer outputs have their channels last, and that was undone; or `--layout` found "
     "no layer to change."},
    {"chose_runner",
     "A file of Polygraphy has several runners. The first is the reference, and the last is the "
     "test."},
    {"clipped_names",
     "nsys shortened some names in its report, so they match no name of another run."},
    {"decimal_comma",
     "A number in a table has a decimal comma, which was read as a decimal point."},
    {"deep_calls",
     "Calls nest so deeply that `tree` counts the innermost as a part of the call around them."},
    {"deleted_uploads",
     "A ttnn-trace-viewer database still has tables of deleted uploads, which were left out."},
    {"doubtful_type",
     "Some raw files were read as float32, but their values suggest another type."},
    {"empty_layers", "Some layers have no finite values that could be compared."},
    {"empty_upload", "An upload in a ttnn-trace-viewer database has no table, and was left out."},
    {"few_shared_names",
     "The runs share few kernel names, so device time is compared by operator or by short name."},
    {"filled_in",
     "A run lacks the times of some device work, so the comparison allows for that work."},
    {"fitted",
     "The scale and zero point of some quantised layers were fitted to the data, so a wrong scale "
     "does not show."},
    {"fixed_duration",
     "The runs are equally long but hold different amounts of the same work, so they are scaled to "
     "one amount."},
    {"found_map",
     "The folder of layer outputs has a `layer_info.txt`, which was read without being asked for."},
    {"given_twice", "Two inputs are the same recording, which counts once."},
    {"hosts_apart",
     "The steps of some hosts do not overlap the others' in time, so steps were paired by their "
     "order."},
    {"hosts_without_steps",
     "Some hosts of a profile take no part in the steps, and were left out of them."},
    {"impossible_times",
     "Some device records have a time that cannot be true, so they are counted but are part of no "
     "total."},
    {"incomparable_array",
     "An array holds values that cannot be compared as numbers, and was left out."},
    {"incomplete_history",
     "A snapshot's history has allocations without their frees, or the reverse, so its peak is not "
     "exact."},
    {"inferred_steps",
     "The profile has no step markers, so its steps were worked out from what repeats in it."},
    {"input_between_steps",
     "The program waits for input between its step markers, and that time counts for the next "
     "step."},
    {"last_profile", "A folder has several profiles, and only the last in name order was read."},
    {"late_clocks",
     "A Perfetto trace relates its clocks only after some events, whose times were therefore not "
     "converted."},
    {"left_out",
     "A file, a member of an archive or a run was left out, because the report does not apply to "
     "it or cannot read it. That includes a damaged file beside the traces whose name suggests no "
     "trace."},
    {"legacy_error", "ttnn-trace-viewer had failed to read one of the tables in its database."},
    {"lost_launches",
     "Some calls launched kernels of which the trace has no record, so the device's time is too "
     "low."},
    {"lost_module", "`--salvage` left out an XLA module that is damaged."},
    {"lost_packets", "The recorder of a Perfetto trace dropped packets, so totals are too low."},
    {"lost_records", "`--salvage` left out single records that are damaged."},
    {"lost_rest",
     "`--salvage` kept the records before the damage, and the rest of the file is lost."},
    {"masks",
     "Positions that both sides mask, as attention does, are left out of the figures of some "
     "layers."},
    {"mean_of_threads", "A benchmark's range ran on several threads, and its time is their mean."},
    {"mesh_merged", "An operation that ran on several devices of a TT-Metal mesh counts once."},
    {"mispaired_slices",
     "A Perfetto trace of PyTorch has Python frames, which makes some of its host times wrong."},
    {"missing_parts", "A run was merged although some of its parts are missing."},
    {"missing_ranks", "Some ranks have no trace, and the straggler may be one of them."},
    {"missing_refs", "Some layers have no reference, so a fault in them does not show."},
    {"mixed_formats",
     "A run has files of rocprofv3 in several formats and under different names, so one process "
     "may count twice."},
    {"mostly_idle",
     "A device is idle for much of the run. A store keeps this for the headline of `summary`."},
    {"name_clash",
     "A range has the same name as one of the benchmark's figures, and was written with `_range` "
     "added."},
    {"no_array", "A member of an `.npz` archive is no `.npy` file, and was left out."},
    {"no_assignment", "An XLA module has no buffer assignment, so its memory is not known."},
    {"no_circular_buffers",
     "A TT-NN file lacks the circular buffers of most programs, so its peak of L1 lacks them, and "
     "a comparison leaves them out on both sides."},
    {"no_device_trace",
     "The recording names devices or launches work on them, but has none of that work."},
    {"no_history",
     "A memory snapshot has only the state at its end, which stands in for the peak."},
    {"no_kept_batch",
     "`--warmup` leaves none of a range's batches, so that range has no statistics."},
    {"no_launches", "The trace has no launches, so device work cannot be linked to its operator."},
    {"no_line_end",
     "The last line of a table has no line end, so the file may have been cut there."},
    {"no_per_core_size",
     "A TT-NN capture lacks the page sizes or the number of L1 banks, so L1 per core is not "
     "known."},
    {"no_projection", "nsys's report `nvtx_gpu_proj_trace` is missing, so every GPU time is 0."},
    {"no_sidecar",
     "The `.python_io.json` of a TT-NN report is missing, so its Python calls have no arguments."},
    {"no_source",
     "A table of events has no column `source`, so all its events count as one recording."},
    {"no_steps", "A run has no steps that could be used, so it has no figures for each step."},
    {"not_in_graph", "The model of `--graph` has no tensor of some layers' names."},
    {"not_utf8", "Some text is not UTF-8, and was read as Windows-1252."},
    {"nothing_to_group_by",
     "The run has none of the modules, source lines or ranges that `--by` asks for."},
    {"number_as_text",
     "An SQL parameter looks like a number but was given as text, which SQL sorts after every "
     "number."},
    {"only_csv", "A directory has no trace, so its CSV files were taken as tables."},
    {"open_array",
     "A JSON array has no closing bracket, so the program that wrote it may have been stopped "
     "early."},
    {"other_memory", "A TT-NN buffer is in neither DRAM nor L1, and is part of no peak."},
    {"other_module", "The two XLA modules that were compared have different names."},
    {"other_packets",
     "A Perfetto trace has packets of kinds that are not read, such as those of the system."},
    {"other_report",
     "A file from nsys has text that is none of the reports that can be read, and that text was "
     "skipped."},
    {"other_rows",
     "A summary from nsys has rows that are neither CUDA's nor NVTX ranges, which were left out."},
    {"other_side_of_activation",
     "One dump has a layer's output before its activation and the other after it, so the layer is "
     "not blamed."},
    {"outside_steps", "Some device work was launched outside the steps, and is not compared."},
    {"paired", "Some layer outputs were paired by their values, or by names that are not equal."},
    {"parser_renamed",
     "The store has another custom parser of the same name, so the new one was renamed."},
    {"part_of_run",
     "The stored run is only one part of a run, which `trace-store merge` has yet to join."},
    {"peak_over_total",
     "An XLA module uses more memory than it allocates, so its buffer assignment is damaged."},
    {"per_recording",
     "The runs have different numbers of recordings, so figures are the mean of a run's "
     "recordings."},
    {"per_step", "The runs have different numbers of steps, so figures are for one step."},
    {"profiler_error", "The profiler recorded an error in the profile."},
    {"profiler_warning", "The profiler recorded a warning in the profile."},
    {"projection_only",
     "Only nsys's GPU projection was given, which lacks the ranges that launched no GPU work."},
    {"quoted_text", "A word in double quotes in the SQL names no column, and was taken as text."},
    {"ran_nsys", "`nsys` was run to export an `.nsys-rep` file."},
    {"ranks_not_compared",
     "A rank has another number of collectives in a step than most ranks, and was not compared "
     "with them."},
    {"relative_memory",
     "An old trace has only the changes in memory, so its figures leave out what was allocated "
     "before it."},
    {"repaired_json", "A record is not valid JSON, and was repaired."},
    {"repeated_option", "An option was given twice, and only the last counts."},
    {"reversed_times",
     "Some of rocprofv3's records end before they start, and count with no time."},
    {"rounded_integers",
     "Integers beyond 2^53 were rounded for the comparison, so a small difference does not show."},
    {"rounded_times", "nsys rounded the times in its report to four decimals."},
    {"rows_left_out", "An exported page has only some of a table's rows, or of the layers' plots."},
    {"same_host", "Two profiles are of the same host, and were taken for parts of one job."},
    {"separate_captures",
     "A TT-NN file holds separate captures, so the true peaks of memory may be far higher."},
    {"shared_correlations",
     "Several processes of one file use the same correlations, so device work may go to the wrong "
     "one."},
    {"sheet_continued",
     "A table has more rows than an Excel sheet allows, and goes on in another sheet."},
    {"sheet_renamed",
     "A table's name is taken or not allowed as the name of a sheet, so the sheet has another."},
    {"short_arguments",
     "A table of TT-NN calls has shortened arguments, so layouts and shard grids were not "
     "compared."},
    {"sibling_export",
     "An `.nsys-rep` file has its export beside it, which was read in its place."},
    {"skipped_file", "This file in a directory was skipped, for the reason given."},
    {"skipped_files", "A directory has files that were not read, and `-v` names them."},
    {"skipped_phase", "A Chrome trace has events of a phase that is not read, which were skipped."},
    {"skipped_steps", "Some steps of a profile could not be used, and were skipped."},
    {"stale_export",
     "An export of Nsight Systems is older than its capture, so it may be of an earlier run."},
    {"stale_kernel_time",
     "A TT-Metal kernel time is too long to be true, and was left out of the totals."},
    {"stored_by_older_release",
     "The release that stored the run did not keep something that this report uses, such as flows, "
     "or may have misread the file; the report gives what it can, and adding the files again gives "
     "the rest."},
    {"summaries_left_out",
     "nsys's summaries have no single events, so only its traces count in this report."},
    {"tags_differ",
     "The parts of a merged run have different tags, and the run keeps those of one part."},
    {"time_between_steps",
     "Much of the time lies between the steps, and the verdict leaves that time out."},
    {"too_many_rows", "The viewer shows only the first rows of a very large table."},
    {"total_row", "A row named `Total` was taken for a spreadsheet's sum, and left out."},
    {"trailing_bytes", "A file has bytes after its array, which were not compared."},
    {"unclosed_calls", "Some TT-NN calls never ended, so later calls may look nested in them."},
    {"unclosed_ranges",
     "Some NVTX ranges were never closed, and were taken to end with the last range."},
    {"uncommon_steps", "Only some of the steps are on all hosts."},
    {"uncompared_work",
     "Only one of two runs records a figure of work, such as shapes or allocations, so it is not "
     "compared."},
    {"undefined_events",
     "A profile does not define the names of some events, which are given as `(undefined)`."},
    {"unknown_costs",
     "Some custom calls, opcodes or element types are not known, so the FLOPs or bytes leave them "
     "out."},
    {"unknown_peak",
     "The device's peaks are not known or are assumed. Shares of them are then empty, or 0 in "
     "XProf's reports."},
    {"unknown_producer",
     "Some slices of a Chrome trace seem to be device work, but their layout is not a known one, "
     "so "
     "they count as the host's."},
    {"unknown_trip_counts",
     "Some loops have no known number of trips, and count as one trip in the FLOPs."},
    {"unmatched_frees",
     "A TT-NN capture frees buffers that were allocated before it began, and those are part of no "
     "peak."},
    {"unmatched_paths", "Some paths of a benchmark match no range, and their times stay 0."},
    {"unmatched_phases",
     "Some events begin without an end, or end without a begin, and are part of no total."},
    {"unpaired", "Some layer outputs have no partner on the other side, and were not compared."},
    {"unpaired_collectives",
     "The ranks' collectives cannot be paired, or only some ranks are there, so the wait for other "
     "ranks is unknown or too low."},
    {"unpaired_modules", "One run has XLA modules that the other run lacks."},
    {"unpaired_python_calls",
     "Some Python calls in a TT-NN sidecar match no call in the graph, so the sidecar may be of "
     "another run."},
    {"unresolved_ops",
     "Some operations could not be matched to an HLO instruction, so they have no category, FLOPs "
     "or bytes."},
    {"untimed_events",
     "Some events were lost or have no usable time, so they are counted but are part of no total."},
    {"untraced",
     "An XLA module does not say when some temporary buffers are alive, so its peak lacks them or "
     "is not known."},
    {"unused_option", "An option was given that has no effect on this report or input."},
    {"unused_space", "An XLA module has nothing in the memory space that was asked for."},
    {"wide_rows",
     "Some rows of a CSV file have more cells than its first row, which may be a title and not the "
     "header."},
    {"wrong_clock",
     "nsys wrote the times of unclosed ranges on another clock, and they were moved to the "
     "capture's clock."},
    {"wrong_parents",
     "The parents that nsys gives for some ranges contradict their times, so the times decided the "
     "nesting."},
});

/// A stable name for scripts, such as `unclosed_calls`.
class DiagnosticCode {
 public:
  /// Converts a literal, which does not compile unless it is in kDiagnosticCodes.
  consteval DiagnosticCode(const char* code) : text_(code) {
    for (const CodeMeaning& known : kDiagnosticCodes) {
      if (known.code == text_) return;
    }
    AddThisCodeToTheTable();
  }

  /// Takes any text, since a store may hold the codes of another release.
  static DiagnosticCode FromStored(std::string_view code);

  /// The text is valid for as long as the program runs.
  constexpr operator std::string_view() const { return text_; }

  friend bool operator==(const DiagnosticCode&, const DiagnosticCode&) = default;

 private:
  DiagnosticCode() = default;

  /// It is not constexpr, so the compiler refuses the call and shows this name.
  static void AddThisCodeToTheTable() {}

  std::string_view text_;
};

/// The Markdown of docs/messages.md.
std::string DiagnosticCodesPage();

}  // namespace tracekit
