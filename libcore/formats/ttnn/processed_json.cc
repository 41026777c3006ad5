// {"content": [{"operation": NAME, "arguments": [{"arg0": VALUE}, ...]}, ...]}

#include "formats/ttnn/argument_list.h"
#include "formats/ttnn/ttnn.h"
#include "io/json_elements.h"

namespace tracekit::ttnn {
namespace {

void ReadContent(JsonStream& stream, ReadContext& context, ArgumentList& arguments,
                 CaptureSink& sink) {
  ForEachJsonElement(stream, context, [&](simdjson::ondemand::object object) {
    CallStart call;
    arguments.Clear();
    for (simdjson::ondemand::field field : object) {
      const std::string_view key = KeyOf(field);
      if (TokenOf(field.value()) == "null") continue;
      if (key == "operation") call.name = CheckedName(StringOf(field.value()));
      if (key != "arguments") continue;
      for (auto element : field.value().get_array()) {
        arguments.AddProcessed(ReadJsonValue(element.value()));
      }
    }
    call.arguments = arguments.cells();
    sink.OnListedCall(call);
  });
}

}  // namespace

bool IsProcessedJson(const Probe& probe) {
  if (probe.array_key != kProcessedArrayKey) return false;
  const NameSet& keys = probe.element_keys;
  if (keys.empty())
    return probe.names.names().size() == 1 && (probe.damage || probe.is_array_empty);
  return keys.Has("operation") || keys.Has("arguments");
}

void ReadProcessedJson(ReadContext& context, const CaptureRequest& request, CaptureSink& sink) {
  ArgumentList arguments(request.arguments);
  JsonStream stream(context.input().Read());
  bool has_content = false;
  stream.Enter('{');
  while (const std::optional<std::string> key = stream.NextKey()) {
    if (key == kProcessedArrayKey) {
      has_content = true;
      ReadContent(stream, context, arguments, sink);
    } else {
      stream.SkipValue();
    }
  }
  stream.ExpectEnd();
  if (!has_content)
    throw Error(context.input().name() + ": processed JSON needs the key 'content'");
}

}  // namespace tracekit::ttnn
