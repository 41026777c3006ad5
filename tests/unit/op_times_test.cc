#include <array>
#include <protozero/pbf_writer.hpp>

#include "formats/xspace/plane.h"
#include "io/protobuf.h"
#include "io/temporary_path.h"
#include "support.h"

namespace tracekit::testing {
namespace {

/// Mostly as the profiler writes it. The stats 1 and 2 are the device's times.
std::string AnyOpEvent(Random& random) {
  const auto number = [&random] {
    return (random.Between(0, 255) << random.Below(50)) + random.Between(0, 127);
  };
  std::string event;
  protozero::pbf_writer fields(event);
  for (uint32_t field = 1; field <= 3; ++field) {
    if (random.Below(10) > 0) fields.add_int64(field, field == 1 ? random.Between(0, 2) : number());
  }
  for (size_t left = random.Below(5); left > 0; --left) {
    protozero::pbf_writer stat(fields, 4);
    stat.add_int64(1, random.Between(1, 3));
    const size_t kind = random.Below(12);
    if (kind == 0) stat.add_double(2, 7.5);
    if (kind == 1) stat.add_string(5, "12");
    if (kind == 2) stat.add_int64(4, -1);
    if (kind > 3) stat.add_int64(kind % 2 == 0 ? 3 : 4, number());
  }
  if (random.Below(20) == 0) fields.add_int64(5, 3);
  return event;
}

std::string TpuPlaneWith(const std::string& line) {
  std::string plane;
  protozero::pbf_writer fields(plane);
  fields.add_string(2, "/device:TPU:0");
  fields.add_message(3, line);
  int64_t id = 0;
  for (const char* const name : {"device_offset_ps", "device_duration_ps", "other"}) {
    for (const uint32_t dictionary : {4U, 5U}) {
      protozero::pbf_writer entry(fields, dictionary);
      entry.add_int64(1, id + 1);
      protozero::pbf_writer(entry, 2).add_string(2, name);
    }
    ++id;
  }
  return plane;
}

TEST_CASE("the quick decoder of operations' times agrees with the general one, also on damage") {
  using Times = std::array<int64_t, 5>;
  const auto times_of = [](const xprof::OpTimes& op) {
    return Times{op.type->index, op.time.start, op.time.end, op.device_time.start,
                 op.device_time.end};
  };
  Random random(1);
  const TemporaryDirectory directory;
  int refusals = 0;
  for (int round = 0; round < 300; ++round) {
    std::string line;
    for (int i = 0; i < (round == 0 ? 1000 : 20); ++i) {
      std::string event = AnyOpEvent(random);
      if (i == 5 && round % 2 == 1 && !event.empty())
        event[random.Below(event.size())] = static_cast<char>(random.Below(256));
      AppendBytesField(line, 4, event);
    }
    const std::string name = std::to_string(round);
    directory.Create(name).Write(TpuPlaneWith(line));
    const auto file = std::make_shared<const MappedFile>(Input(directory.path() + "/" + name));
    const xprof::Plane plane = xspace::DecodePlane(file, file->bytes());

    std::vector<Times> expected;
    std::vector<Times> found;
    const auto read_quickly = [&] {
      plane.reader->ReadOpTimes(plane.lines.front(), [&](std::span<const xprof::OpTimes> batch) {
        for (const xprof::OpTimes& op : batch) found.push_back(times_of(op));
      });
    };
    try {
      plane.Read(&plane.lines.front(), [&](const xprof::Event& event) {
        const xprof::OpTimes op = xprof::OpTimes::Of(event);
        expected.push_back(times_of(op));
      });
    } catch (const Damage& damage) {
      CHECK_THROWS_WITH(read_quickly(), damage.what());
      ++refusals;
      continue;
    }
    read_quickly();
    REQUIRE((found == expected));
  }
  CHECK(refusals > 10);
}

}  // namespace
}  // namespace tracekit::testing
