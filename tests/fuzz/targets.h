/// The targets. Each gets the bytes of a file, and choices that stand for the command line.
#pragma once

#include <cstdint>
#include <string_view>

namespace tracekit::fuzz {

/// From an input's first bytes, so that a mutation of the file keeps them.
struct Choices {
  uint8_t what;  ///< The report, or the parser.
  uint8_t how;   ///< A bit for each option.
  uint8_t output;

  bool Has(unsigned bit) const { return ((how >> bit) & 1U) != 0; }
};

void Chrome(Choices choices, std::string_view bytes);
void Ttnn(Choices choices, std::string_view bytes);
void Tables(Choices choices, std::string_view bytes);
void Nsys(Choices choices, std::string_view bytes);
void Hlo(Choices choices, std::string_view bytes);
/// A module's text, and after a form feed the file of its buffers.
void HloText(Choices choices, std::string_view bytes);
void Xspace(Choices choices, std::string_view bytes);
void Snapshot(Choices choices, std::string_view bytes);

/// The bytes are SQL that makes the file. Some choices then damage a few of its bytes.
void Databases(Choices choices, std::string_view bytes);

void Rocprof(Choices choices, std::string_view bytes);
void Perfetto(Choices choices, std::string_view bytes);
void Tensors(Choices choices, std::string_view bytes);
void Pairings(Choices choices, std::string_view bytes);

/// The parsers of one value or one small document.
void Texts(Choices choices, std::string_view bytes);

}  // namespace tracekit::fuzz
