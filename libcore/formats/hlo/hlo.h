/// XLA's modules as protocol buffers (HloProto, a bare HloModuleProto, and snapshots) and as text.
#pragma once

#include <memory>
#include <string>
#include <string_view>

#include "formats/format.h"
#include "io/mapped_file.h"
#include "io/probe.h"
#include "model/hlo.h"

namespace tracekit::hlo {

/// None of the three has a magic number, so this follows the fields down to the first opcode.
bool IsModule(const Probe& probe);

/// Whether `start` is that of a module as text.
bool IsText(std::string_view start);

/// XLA can also dump a module as records in the container Riegeli, which we do not read.
bool IsRiegeli(std::string_view start);
constexpr std::string_view kRiegeliCause =
    "it is a Riegeli file; for a module that can be read, add --xla_dump_hlo_as_proto to XLA_FLAGS";

/// Such a file is a damaged module if its content is no module.
bool IsNamedAsModule(std::string_view path);

/// A module that is found, but not yet decoded. Its text points into `file`.
struct EncodedModule {
  std::shared_ptr<const MappedFile> file;
  std::string_view module;
  std::string_view assignment;
  std::string_view proto;  ///< The HloProto around those two. Empty for a bare module.
  bool is_snapshot = false;
  std::string_view name;
  int64_t id = 0;

  bool is_text = false;
  std::vector<std::shared_ptr<const MappedFile>> companions;  ///< Of a text.
};

/// Throws Damage.
EncodedModule Unwrap(const ModuleBytes& found);

/// Throws Damage.
ModulePointer Decode(const EncodedModule& encoded, std::string label, size_t threads);

/// The module as an HloProto, which is what XProf's `.hlo_proto.pb` files hold. Throws Error
/// for a text.
std::string AsHloProto(const EncodedModule& encoded);

}  // namespace tracekit::hlo
