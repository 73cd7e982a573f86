#pragma once

#include "server/pipeline/perception.h"
#include "server/rpc/messages/caller_frame.h"
#include "server/rpc/messages/request.h"
#include "sope/v1/graph.pb.h"
#include "sope/v1/scene.pb.h"

namespace sope {

// The perception's graph in the caller's frame and unit, or an empty one if it has none. Objects
// that `filter` drops are left out of the relations and the prompt.
v1::Graph WriteGraph(const Perception& perception, const BoxFilter& filter, bool with_prompt);

// A filter is for the model's objects, and drops none of the caller's own.
inline bool IsShown(const ObjectNode& object, const BoxFilter& filter) {
  return object.added || filter.Keeps(object.box);
}

v1::Opening::State ToProto(DoorState state);

// An object's id, and its fields from `name` on.
void WriteGraphFields(const ObjectNode& object, const Graph& graph, const CallerFrame& frame,
                      v1::Object* out);

}  // namespace sope
