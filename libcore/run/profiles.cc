#include "run/profiles.h"

#include <fmt/format.h>

#include <map>
#include <memory>
#include <set>

#include "base/suggest.h"
#include "formats/xspace/xspace.h"
#include "run/modules.h"
#include "run/read.h"

namespace tracekit {
namespace {

/// Most reports never look into a module. So a host's modules are found only when one is asked for.
class ModuleFinder {
 public:
  explicit ModuleFinder(Run run) : run_(std::move(run)) {}

  void AddHost(const Source& source) { hosts_.push_back({source}); }

  /// A host that lacks the module borrows another's of the same id and name.
  hlo::ModulePointer Find(const xprof::Program& program) {
    const FoundModule* found = On(hosts_[program.host], program.id);
    for (auto host = hosts_.begin(); found == nullptr && host != hosts_.end(); ++host) {
      const FoundModule* const other = On(*host, program.id);
      if (other != nullptr && (program.name.empty() || program.name == other->encoded.name))
        found = other;
    }
    if (found == nullptr) return nullptr;
    return hlo::Decode(found->encoded, found->label, run_.options.jobs);
  }

 private:
  struct Host {
    Source source;
    bool is_read = false;
    std::map<uint64_t, FoundModule> by_id;
  };

  const FoundModule* On(Host& host, uint64_t id) {
    if (!host.is_read) {
      Diagnostics said_on_reading;
      for (const FoundModule& module : ModulesIn(run_, host.source, said_on_reading)) {
        if (module.program_id) host.by_id.try_emplace(*module.program_id, module);
      }
      host.is_read = true;
    }
    const auto found = host.by_id.find(id);
    return found != host.by_id.end() ? &found->second : nullptr;
  }

  Run run_;
  std::vector<Host> hosts_;
};

void ReadProfiles(const Run& run, const std::optional<std::string>& host, ModuleFinder& modules,
                  Diagnostics& diagnostics,
                  const std::function<void(const xprof::Profile&)>& visit) {
  std::vector<std::string> others;
  std::set<std::string> hostnames;
  for (const Source& source : run.sources) {
    xprof::Profile profile;
    Diagnostics of_reading;
    run.Read(source, of_reading, [&](ReadContext& context) {
      profile = source.format->read_profile(context, run.options.jobs);
    });
    if (host && host != profile.hostname && host != xspace::HostInName(source.input.name())) {
      others.push_back(xspace::HostInName(source.input.name()));
      continue;
    }
    Append(diagnostics, of_reading);
    if (!hostnames.insert(profile.hostname).second) {
      diagnostics.push_back(
          {Severity::kWarning, "same_host", source.input.name(),
           fmt::format(
               "is another profile of the host {}; the report takes both for parts of one job",
               profile.hostname)});
    }
    modules.AddHost(source);
    visit(profile);
    CountAsRead(run, source);
  }
  if (host && hostnames.empty()) throw NoSuchChoice("--host", "host", *host, others);
}

}  // namespace

xprof::Job ProfileJob(const Run& run, const std::optional<std::string>& host,
                      Diagnostics& diagnostics) {
  const auto modules = std::make_shared<ModuleFinder>(run);
  return {.run = run.name,
          .read = [run, host, modules, &diagnostics](
                      const auto& visit) { ReadProfiles(run, host, *modules, diagnostics, visit); },
          .module_of = [modules](const xprof::Program& program) { return modules->Find(program); },
          .jobs = run.options.jobs,
          .diagnostics = &diagnostics};
}

}  // namespace tracekit
