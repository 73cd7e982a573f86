#include <span>
#include <vector>

#include "absl/strings/str_cat.h"
#include "client/command/backend.h"
#include "client/command/batch.h"
#include "client/command/subcommands.h"
#include "client/export/alignment.h"
#include "client/export/floor_plan.h"
#include "client/export/reply.h"
#include "client/export/text.h"
#include "core/status_macros.h"
#include "io/file.h"

namespace sope {
namespace {

std::string DrawLevelled(const v1::SceneGraphResponse& reply, const PointView& points,
                         const std::string& title) {
  const Eigen::Affine3d levelled_from_cloud = LevelledFromCloud(reply.report().alignment());
  std::vector<Eigen::Vector3d> levelled(points.count);
  for (int64_t i = 0; i < points.count; ++i) {
    levelled[i] = levelled_from_cloud * Eigen::Vector3d(points.Position(i).data());
  }
  PointView view;
  view.data = std::as_bytes(std::span(levelled)).data();
  view.count = points.count;
  view.step = sizeof(Eigen::Vector3d);
  view.xyz = {{{0, Scalar::kFloat64}, {8, Scalar::kFloat64}, {16, Scalar::kFloat64}}};
  return DrawFloorPlan(ToScene(Levelled(reply, reply.report().alignment())), view, title,
                       Summarize(reply));
}

// `one_of_many` is for a result that shares its output with others.
std::string Render(Format format, const std::filesystem::path& scan, const Request& request,
                   const Reply& reply, bool one_of_many) {
  const std::string name = Printable(scan.string());
  switch (format) {
    case Format::kTable:
      return one_of_many ? absl::StrCat(name, "\n", ToTable(reply.parts), "\n")
                         : ToTable(reply.parts);
    case Format::kJson:
      return ToJson(*reply.message, /*one_line=*/one_of_many);
    case Format::kScript:
      return absl::StrCat(one_of_many ? absl::StrCat("# ", name, "\n") : "", ToScript(reply.parts));
    case Format::kSvg:
      return DrawLevelled(reply.parts, request.points(), scan.filename().string());
  }
  return "";
}

}  // namespace

absl::Status RunPerceive(const CommandOptions& options, Console& console) {
  SOPE_ASSIGN_OR_RETURN(const Batch batch, Batch::Plan(options, console));
  SOPE_ASSIGN_OR_RETURN(const Backend backend, Backend::Open(options.server, console));
  return batch.Run([&](const std::filesystem::path& scan) -> absl::StatusOr<std::string> {
    SOPE_ASSIGN_OR_RETURN(const Request request, Request::Read(scan, options.request));
    const absl::StatusOr<Reply> reply = backend.Send(request);
    if (!reply.ok()) return InFile(scan, reply.status());
    for (const v1::Warning& warning : reply->parts.report().warnings()) {
      console.Note(Printable(absl::StrCat(scan.string(), ": warning: ", warning.message())));
    }
    return Render(options.format, scan, request, *reply, batch.shares_output());
  });
}

}  // namespace sope
