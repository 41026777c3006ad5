/// One request to a route under `api/`. Each file of routes lists its own.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "base/json_writer.h"
#include "downloads.h"
#include "fields.h"
#include "sheets_export.h"
#include "workspace.h"

namespace tracekit::view {

struct Call {
  Workspace& workspace;
  Downloads& downloads;
  SheetsExports& sheets;
  const Fields& request;
  JsonWriter& json;

  int64_t FrameNumber() const { return request.CountIfAny("frame").value_or(0); }
  FramePointer AskedFrame() const { return workspace.cache.FrameNumbered(FrameNumber()); }
  RunEntry AskedRun(std::string_view key = "run") const {
    return workspace.runs.Find(request.Text(key));
  }
  void Done() const { json.Raw("{}"); }
};

struct Route {
  std::string_view name;
  void (*answer)(const Call&);
};

std::vector<Route> RunRoutes();
std::vector<Route> FrameRoutes();
std::vector<Route> TimelineRoutes();
std::vector<Route> LayerRoutes();

}  // namespace tracekit::view
