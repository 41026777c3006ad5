/// Changes that keep an input well formed, so that it gets past the syntax and into the analyses.
/// libFuzzer's own changes of bytes seldom do.
#pragma once

#include <random>
#include <string>
#include <string_view>

namespace tracekit::fuzz {

using Mutator = std::string (*)(std::string_view input, std::minstd_rand& random);

/// Puts an extreme number, or another word of the text, in the place of a number or a word; or
/// drops or repeats an object or a line.
std::string MutateText(std::string_view text, std::minstd_rand& random);

/// Changes, drops or repeats a field at any depth, and corrects the lengths around it.
std::string MutateMessage(std::string_view message, std::minstd_rand& random);

}  // namespace tracekit::fuzz
