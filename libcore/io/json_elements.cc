#include "io/json_elements.h"

#include <string>

#include "io/json_cursor.h"

namespace tracekit {
namespace {

namespace ondemand = simdjson::ondemand;

static_assert(InputStream::kPaddingBytes > simdjson::SIMDJSON_PADDING);

std::string_view CauseOf(simdjson::error_code code) {
  switch (code) {
    case simdjson::INCORRECT_TYPE:
      return kWrongJsonType;
    case simdjson::UNESCAPED_CHARS:
      return kRawControlInJson;
    case simdjson::STRING_ERROR:
      return kBadJsonEscape;
    default:
      return kInvalidJson;
  }
}

/// Only simdjson's index is made ahead. The caller's decoder runs in the order of the file.
class IndexingDecoder final : public ChunkDecoder {
 public:
  explicit IndexingDecoder(const JsonDecoder& decode) : decode_(decode) {}

  void Prepare(std::span<char> elements) override {
    // Brackets in place of the bytes on both sides make the elements an array without a copy.
    const std::span<char> array(elements.data() - 1, elements.size() + 2);
    array.front() = '[';
    array.back() = ']';
    fault_ = parser_.iterate(array.data(), array.size(), array.size() + simdjson::SIMDJSON_PADDING)
                 .get(document_);
  }

  void PassOn(size_t& passed) override {
    try {
      if (fault_ != simdjson::SUCCESS) throw simdjson::simdjson_error(fault_);
      for (auto element : document_.get_array()) {
        decode_(element.get_object().value());
        ++passed;
      }
    } catch (const simdjson::simdjson_error& error) {
      if (error.error() == simdjson::MEMALLOC) throw std::bad_alloc();
      throw BadRecord(std::string(CauseOf(error.error())));
    }
  }

 private:
  const JsonDecoder& decode_;
  ondemand::parser parser_;
  ondemand::document document_;
  simdjson::error_code fault_ = simdjson::SUCCESS;
};

NewChunkDecoder IndexingDecoders(const JsonDecoder& decode) {
  return [&decode] { return std::make_unique<IndexingDecoder>(decode); };
}

}  // namespace

void ForEachJsonElement(JsonStream& stream, ReadContext& context, const JsonDecoder& decode) {
  ReadJsonArray(stream, context, IndexingDecoders(decode));
}

void ForEachRepairedElement(JsonStream& stream, ReadContext& context, RepairPolicy policy,
                            const JsonDecoder& decode) {
  ReadRepairedJsonArray(stream, context, policy, IndexingDecoders(decode));
}

void ForEachJsonLine(JsonStream& stream, ReadContext& context, const JsonDecoder& decode) {
  ReadJsonLines(stream, context, IndexingDecoders(decode));
}

}  // namespace tracekit
