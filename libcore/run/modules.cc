#include "run/modules.h"

#include <fmt/format.h>

#include <algorithm>
#include <deque>
#include <filesystem>
#include <map>

#include "base/text.h"
#include "base/utf8.h"
#include "formats/xspace/xspace.h"
#include "io/compression.h"
#include "io/output_file.h"

namespace tracekit {
namespace {

constexpr std::string_view kExtractedSuffix = ".hlo_proto.pb";

/// XProf names a file `MODULE(PROGRAM_ID).hlo_proto.pb`.
std::optional<uint64_t> ProgramIdInName(std::string_view path) {
  path = WithoutCompressionSuffix(path);
  if (!path.ends_with(kExtractedSuffix)) return std::nullopt;
  return xspace::ProgramIdIn(WithoutSuffix(path, kExtractedSuffix));
}

/// No part of a module is of use without the rest. So `--salvage` can only leave a damaged one out,
/// and only if the run may have others.
void ReadWhole(const Run& run, Diagnostics& diagnostics, const std::function<void()>& read) {
  try {
    read();
  } catch (const Damage& damage) {
    if (run.sources.size() == 1 && run.sources.front().format->is_bare_module()) throw;
    if (!run.options.salvage)
      throw Error(fmt::format("{} (--salvage leaves it out)", damage.what()));
    diagnostics.push_back(
        {Severity::kLoss, "lost_module", "", fmt::format("{}; left it out", damage.what())});
  }
}

/// Ids start anew in each process, so equal ids alone do not make two modules the same. The hosts
/// of one job plan the same buffers for a program, though its metadata may differ between them.
bool IsSameModule(const FoundModule& left, const FoundModule& right) {
  const bool is_one_program = left.program_id && !left.encoded.assignment.empty();
  return left.program_id == right.program_id &&
         left.encoded.assignment == right.encoded.assignment &&
         (is_one_program ||
          (left.encoded.id == right.encoded.id && left.encoded.module == right.encoded.module));
}

std::string LabelWithId(const FoundModule& module) {
  return fmt::format("{}({})", module.encoded.name,
                     module.program_id.value_or(static_cast<uint64_t>(module.encoded.id)));
}

/// The name, then with the id, then with the file, until no two are equal.
void GiveLabels(std::vector<FoundModule>& modules) {
  const auto tell_apart = [&modules](const auto& longer_label) {
    std::map<std::string, int> counts;
    for (const FoundModule& module : modules) ++counts[module.label];
    for (FoundModule& module : modules) {
      if (counts[module.label] > 1) module.label = longer_label(module);
    }
  };
  tell_apart(LabelWithId);
  tell_apart(
      [](const FoundModule& module) { return fmt::format("{}@{}", module.label, module.source); });
}

std::vector<FoundModule> AllModules(const Run& run, Diagnostics& diagnostics) {
  std::vector<FoundModule> modules;
  std::map<std::string_view, std::vector<size_t>> by_name;
  for (const Source& source : run.sources) {
    for (FoundModule& module : ModulesIn(run, source, diagnostics)) {
      std::vector<size_t>& namesakes = by_name[module.encoded.name];
      if (std::ranges::any_of(namesakes,
                              [&](size_t i) { return IsSameModule(modules[i], module); }))
        continue;
      namesakes.push_back(modules.size());
      modules.push_back(std::move(module));
    }
  }
  GiveLabels(modules);
  return modules;
}

std::string Candidates(const std::vector<FoundModule>& modules) {
  constexpr size_t kMaxListed = 12;
  std::vector<std::string> labels;
  for (const FoundModule& module : std::span(modules).first(std::min(modules.size(), kMaxListed)))
    labels.push_back(module.label);
  return Join(labels, ", ") +
         (modules.size() > kMaxListed ? ", ...; --report modules lists all" : "");
}

bool GoesBy(const FoundModule& module, std::string_view choice) {
  const std::string with_id = LabelWithId(module);
  return choice == module.encoded.name || choice == with_id ||
         with_id == fmt::format("{}({})", module.encoded.name, choice);
}

/// A module's name is the user's text, so it must be made safe as a file name.
std::string FileNameOf(const FoundModule& module) {
  constexpr size_t kMaxNameBytes = 160;
  std::string name = Printable(module.label);
  if (name.size() > kMaxNameBytes) name.erase(kMaxNameBytes / 2, name.size() - kMaxNameBytes);
  name = ReplaceAll(ReplaceAll(ReplaceAll(Printable(name), "/", "_"), "\\", "_"), "..", "_");
  const bool has_safe_start = !name.empty() && name.front() != '.' && name.front() != '-';
  return has_safe_start ? name : "_" + name;
}

}  // namespace

std::vector<FoundModule> ModulesIn(const Run& run, const Source& source, Diagnostics& diagnostics) {
  std::vector<FoundModule> modules;
  const auto add = [&](const ModuleBytes& found) {
    modules.push_back(
        {.encoded = hlo::Unwrap(found),
         .program_id = found.program_id ? found.program_id : ProgramIdInName(found.file->name()),
         .source = source.name.in_run});
  };
  ReadWhole(run, diagnostics, [&] { source.format->find_modules(source, add); });
  for (FoundModule& module : modules)
    module.label = module.program_id ? LabelWithId(module) : std::string(module.encoded.name);
  return modules;
}

std::vector<FoundModule> ChooseModules(const Run& run, const std::optional<std::string>& choice,
                                       Diagnostics& diagnostics, Namesakes namesakes) {
  std::vector<FoundModule> all = AllModules(run, diagnostics);
  if (all.empty()) {
    throw Error(run.name + ": has no HLO module (XLA_FLAGS=--xla_dump_to=DIR has XLA write them)");
  }
  if (!choice) return all;
  if (const auto exact = std::ranges::find(all, *choice, &FoundModule::label); exact != all.end())
    return {*exact};
  std::vector<FoundModule> chosen;
  std::ranges::copy_if(all, std::back_inserter(chosen),
                       [&](const FoundModule& module) { return GoesBy(module, *choice); });
  if (chosen.size() == 1 || (!chosen.empty() && namesakes == Namesakes::kAll)) return chosen;
  throw Error(fmt::format("--module: {} has {} '{}' (choose from {})", run.name,
                          chosen.empty() ? "no module" : "several modules named", *choice,
                          Candidates(chosen.empty() ? all : chosen)));
}

hlo::ModuleReader ReaderOf(const Run& run, std::vector<FoundModule> modules,
                           Diagnostics& diagnostics) {
  return [run, &diagnostics, modules = std::move(modules)](const auto& visit) {
    for (const FoundModule& module : modules) {
      ReadWhole(run, diagnostics,
                [&] { visit(hlo::Decode(module.encoded, module.label, run.options.jobs)); });
      module.encoded.file->Release(module.encoded.module);
    }
  };
}

hlo::ModulePointer OnlyModule(const Run& run, const std::vector<FoundModule>& modules) {
  if (modules.size() > 1) {
    throw Error(fmt::format("{}: has {} modules, so choose one with --module ({})", run.name,
                            modules.size(), Candidates(modules)));
  }
  return hlo::Decode(modules.front().encoded, modules.front().label, run.options.jobs);
}

void ExtractModules(const std::vector<FoundModule>& modules, const std::string& directory) {
  std::error_code error;
  std::filesystem::create_directories(directory, error);
  if (error) ThrowSystemError(directory, "create the directory", error.value());
  std::vector<std::string> names;
  std::ranges::transform(modules, std::back_inserter(names), FileNameOf);
  names = UniqueNames(std::move(names), "module");

  std::deque<OutputFile> files;
  for (size_t i = 0; i < modules.size(); ++i) {
    const std::string path =
        (std::filesystem::path(directory) / names[i]).string().append(kExtractedSuffix);
    const std::string bytes = hlo::AsHloProto(modules[i].encoded);
    if (std::filesystem::exists(std::filesystem::symlink_status(path))) {
      const Input existing(path);
      if (MappedFile(existing).bytes() == bytes) continue;
      throw Error(path +
                  ": holds something else, so it is not overwritten (choose another directory)");
    }
    files.emplace_back(path).Write(bytes);
    files.back().Finish();
  }
  for (OutputFile& file : files) file.Commit();
}

}  // namespace tracekit
