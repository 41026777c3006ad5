#include "reports/catalog.h"

#include <algorithm>
#include <exception>

#include "base/suggest.h"
#include "model/option_values.h"

namespace tracekit {
namespace {

/// Adds what another report means by an option of the same name.
void MergeInto(Option& merged, const Option& other) {
  if (other.help.starts_with(merged.help)) merged.help = other.help;
  if (merged.help.find(other.help) == std::string::npos) merged.help += " " + other.help;
  for (const std::string& choice : other.choices) {
    if (std::ranges::count(merged.choices, choice) == 0) merged.choices.push_back(choice);
  }
  if (other.choice_noun.empty()) merged.choice_noun.clear();
}

}  // namespace

std::vector<std::string> Catalog::Names() const {
  std::vector<std::string> names;
  names.reserve(kinds_.size());
  for (const ReportKind& kind : kinds_) names.push_back(kind.name);
  return names;
}

const ReportKind& Catalog::Named(std::string_view name) const {
  return kinds_[ParseChoice("--" + noun_, noun_, name, Names())];
}

Catalog Catalog::Where(const std::function<bool(const ReportKind&)>& is_wanted) const {
  ReportKinds wanted = kinds_;
  std::erase_if(wanted, std::not_fn(is_wanted));
  return {noun_, std::move(wanted)};
}

Catalog Catalog::For(const std::vector<Content>& contents,
                     const std::vector<std::string>& others) const {
  Catalog catalog = Where([&contents](const ReportKind& kind) {
    return std::ranges::find_first_of(kind.contents, contents) != kind.contents.end();
  });
  for (const std::string& name : others) catalog.kinds_.push_back(Named(name));
  return catalog;
}

std::vector<Option> Catalog::Options(GivenOptions& given) const {
  std::vector<Option> all;
  for (const ReportKind& kind : kinds_) {
    for (const Option& option : kind.ListOptions()) {
      const auto namesake = std::ranges::find(all, option.name, &Option::name);
      if (namesake != all.end()) {
        MergeInto(*namesake, option);
      } else {
        all.push_back(option);
      }
    }
  }

  for (Option& option : all) {
    option.set = [this, &given, name = option.name, noun = option.choice_noun,
                  choices = option.choices](const std::string& value) {
      if (!noun.empty()) ParseChoice("--" + name, noun, value, choices);
      Check({name, value});
      given.push_back({name, value});
    };
  }
  return all;
}

// A mistake should show before a long read. So a value is refused at once if no report can use it.
void Catalog::Check(const GivenOption& given) const {
  std::exception_ptr first_refusal;
  for (const ReportKind& kind : kinds_) {
    const std::unique_ptr<Reporter> trial = kind.create();
    const std::vector<Option> options = trial->Options();
    const Option* const option = OptionFor(options, given);
    if (option == nullptr) continue;
    try {
      option->set(given.value);
      return;
    } catch (const Error&) {
      if (!first_refusal) first_refusal = std::current_exception();
    }
  }
  if (first_refusal) std::rethrow_exception(first_refusal);
}

std::vector<const ReportKind*> Catalog::TakersOf(const GivenOption& given) const {
  std::vector<const ReportKind*> takers;
  for (const ReportKind& kind : kinds_) {
    if (kind.Takes(given)) takers.push_back(&kind);
  }
  return takers;
}

bool Catalog::IsHarmless(const GivenOption& given) const {
  return std::ranges::any_of(kinds_, [&given](const ReportKind& kind) {
    const std::vector<Option> options = kind.ListOptions();
    const Option* const option = OptionFor(options, given);
    return option != nullptr && option->is_harmless != nullptr && option->is_harmless(given.value);
  });
}

bool Catalog::Accepts(const ReportKind& kind, const GivenOptions& given) const {
  return std::ranges::all_of(
      given, [&](const GivenOption& option) { return kind.Takes(option) || IsHarmless(option); });
}

}  // namespace tracekit
