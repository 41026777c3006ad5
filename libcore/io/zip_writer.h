/// Packs files into a zip archive.
#pragma once

#include <span>
#include <string>

namespace tracekit {

struct ZipMember {
  std::string name;
  std::string path;  ///< Of the file with its content.
};

/// Replaces the file at `path`. There must be a member. Equal members give equal files.
void WriteZip(const std::string& path, std::span<const ZipMember> members);

}  // namespace tracekit
