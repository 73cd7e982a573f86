#include "client/command/command_line.h"

#include <CLI/CLI.hpp>
#include <cstdlib>
#include <map>
#include <memory>
#include <string>
#include <type_traits>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/strip.h"
#include "client/command/request_flags.h"
#include "client/command/subcommands.h"

namespace sope {
namespace {

using Runner = absl::Status (*)(const CommandOptions&, Console&);

constexpr int kOpenLoopConcurrency = 256;
constexpr double kBenchSeconds = 10;

// Adds the flag `--name`, which is also read from SOPE_NAME. Help shows it with `placeholder`.
template <typename T>
CLI::Option* AddFlag(CLI::App& app, const std::string& names, const std::string& placeholder,
                     T& value, const std::string& help) {
  CLI::Option* option = app.add_option(names, value, help)->capture_default_str();
  const std::string name = absl::StrReplaceAll(option->get_lnames().front(), {{"-", "_"}});
  const std::string initial = option->get_default_str();
  const bool has_default = std::is_arithmetic_v<T> && initial != "0";
  return option->envname("SOPE_" + absl::AsciiStrToUpper(name))
      ->option_text(has_default ? absl::StrCat(placeholder, " (", initial, ")") : placeholder);
}

// Adds a flag whose text `parse` takes into `flags`.
void AddParsedFlag(CLI::App& app, const std::string& name, const std::string& placeholder,
                   bool (*parse)(std::string_view, RequestFlags&), RequestFlags& flags,
                   const std::string& help) {
  const auto text = std::make_shared<std::string>();
  AddFlag(app, name, placeholder, *text, help)
      ->check([text, parse, &flags, help](const std::string& value) {
        return parse(value, flags) ? "" : absl::StrCat("'", value, "' is not understood. ", help);
      });
}

// CLI11 passes in silence over a variable that fails its flag's check.
void RejectBadVariables(CLI::App& app) {
  for (CLI::Option* option : app.get_options()) {
    const char* value = std::getenv(option->get_envname().c_str());
    if (value == nullptr || *value == '\0' || option->count() > 0) continue;
    throw CLI::ValidationError(
        option->get_envname(),
        absl::StrCat("'", value, "' is not a value for ", option->get_name()));
  }
}

void AddOutputFlags(CLI::App& app, CommandOptions& options, bool draws_scenes) {
  std::map<std::string, Format> formats = {{"table", Format::kTable}, {"json", Format::kJson}};
  if (draws_scenes) formats.insert({{"script", Format::kScript}, {"svg", Format::kSvg}});
  const auto choice = std::make_shared<std::string>();
  AddFlag(app, "--format", "NAME", *choice,
          draws_scenes ? "table, json, script or svg; by default what -o ends in, or table"
                       : "table or json; by default what -o ends in, or table")
      ->check(CLI::IsMember(formats));
  AddFlag(app, "-o,--output", "PATH", options.output, "A file, or a folder for one file a scan");
  app.parse_complete_callback([&options, choice, formats] {
    const std::string extension = options.output.extension();
    const auto format =
        formats.find(choice->empty() ? std::string(absl::StripPrefix(extension, ".")) : *choice);
    if (format != formats.end()) options.format = format->second;
  });
}

void AddServerFlags(CLI::App& app, ServerFlags& flags) {
  AddFlag(app, "--server", "ADDRESS", flags.address,
          "HOST:PORT or unix:PATH. By default, start a private one");
  AddFlag(app, "--model", "DIR|ID", flags.model,
          "The private server's model: a folder or a Hugging Face id");
  AddFlag(app, "--device", "NAME", flags.device,
          "The private server's device: auto, cpu or cuda[:N]");
  AddFlag(app, "--timeout", "S", flags.timeout_s, "Seconds that a call may take")
      ->check(CLI::PositiveNumber);
}

void AddRetryFlag(CLI::App& app, ServerFlags& flags) {
  AddFlag(app, "--retry-for", "S", flags.retry_for_s,
          "Seconds to keep trying an absent or busy server")
      ->check(CLI::NonNegativeNumber);
}

void AddRequestFlags(CLI::App& app, CommandOptions& options) {
  RequestFlags& flags = options.request;
  app.add_option("scans", options.scans, "Point clouds or meshes")->required();
  AddParsedFlag(app, "--quality", "NAME", ParseQuality, flags,
                "fast, balanced (the default), best, or raw for the bare model");
  AddParsedFlag(app, "--up", "AXIS", ParseUp, flags,
                "The scan's up: x, y, z, -x, -y, -z or X,Y,Z. By default it is found");
  AddParsedFlag(app, "--unit", "UNIT", ParseUnit, flags,
                "m, cm, mm, ft, in, or the metres in a unit. By default it is found");
  AddFlag(app, "--temperature", "X", flags.temperature, "Above 0, sample the script's tokens")
      ->check(CLI::NonNegativeNumber);
  AddFlag(app, "--top-k", "N", flags.top_k, "Sample from this many tokens; 0 is all");
  AddFlag(app, "--top-p", "X", flags.top_p, "Sample from this share of the probability")
      ->check(CLI::Range(0.0, 1.0));
  AddFlag(app, "--seed", "N", flags.seed, "Seeds the sampling");
  AddServerFlags(app, options.server);
}

void AddPerceiveFlags(CLI::App& app, Rpc rpc, CommandOptions& options) {
  app.preparse_callback([rpc, &options](size_t) { options.request.rpc = rpc; });
  AddOutputFlags(app, options, /*draws_scenes=*/true);
  if (rpc != Rpc::kEstimateLayout) {
    AddFlag(app, "--classes", "A,B", options.request.classes,
            "Keep only these, such as chair,table")
        ->delimiter(',')
        ->allow_extra_args(false);
    AddFlag(app, "--min-score", "X", options.request.min_score,
            "Keep objects that score at least this")
        ->check(CLI::Range(0.0, 1.0));
  }
  AddRequestFlags(app, options);
  AddRetryFlag(app, options.server);
  AddFlag(app, "-j,--jobs", "N", options.jobs, "Scans in flight at once")
      ->check(CLI::Range(1, 256));
}

void AddBenchFlags(CLI::App& app, CommandOptions& options) {
  LoadOptions& load = options.load;
  AddFlag(app, "--concurrency", "N", load.concurrency,
          "Calls in flight; with --rate, the most (256)")
      ->check(CLI::Range(1, 4096));
  AddFlag(app, "--rate", "X", load.rate_per_s,
          "Calls a second, whatever the server does; 0 is a closed loop")
      ->check(CLI::NonNegativeNumber);
  AddFlag(app, "--count", "N", load.count, "Stop after this many calls")
      ->check(CLI::NonNegativeNumber);
  AddFlag(app, "--seconds", "S", load.seconds, "Stop after this long; 10 if there is no --count")
      ->check(CLI::NonNegativeNumber);
  AddFlag(app, "--warmup", "N", options.warmup, "Calls to make before measuring")
      ->check(CLI::NonNegativeNumber);
  AddOutputFlags(app, options, /*draws_scenes=*/false);
  AddRequestFlags(app, options);
  app.final_callback([&app, &load] {
    if (!(load.count > 0 || load.seconds > 0)) load.seconds = kBenchSeconds;
    if (load.rate_per_s > 0 && app.count("--concurrency") == 0) {
      load.concurrency = kOpenLoopConcurrency;
    }
  });
}

std::map<const CLI::App*, Runner> AddSubcommands(CLI::App& app, CommandOptions& options) {
  std::map<const CLI::App*, Runner> runners;
  const auto add = [&](const char* name, Runner run, const char* help) -> CLI::App& {
    CLI::App* subcommand = app.add_subcommand(name, help);
    runners[subcommand] = run;
    return *subcommand;
  };
  AddPerceiveFlags(add("detect", RunPerceive, "Find the objects in scans"), Rpc::kDetectObjects,
                   options);
  AddPerceiveFlags(add("layout", RunPerceive, "Find the walls, doors and windows in scans"),
                   Rpc::kEstimateLayout, options);
  AddPerceiveFlags(add("graph", RunPerceive, "Find the layout and the objects in one pass"),
                   Rpc::kSceneGraph, options);

  CLI::App& info = add("info", RunInfo, "Describe scans or, given none, the server's model");
  info.add_option("scans", options.scans, "Point clouds or meshes");
  AddOutputFlags(info, options, /*draws_scenes=*/false);
  AddServerFlags(info, options.server);
  AddRetryFlag(info, options.server);

  CLI::App& eval = add("eval", RunEval, "Score predicted scripts against labelled ones");
  eval.add_option("labelled", options.labelled_dir, "A folder of scripts, with index.json")
      ->required();
  eval.add_option("predicted", options.predicted_dir, "A folder of scripts")->required();
  AddOutputFlags(eval, options, /*draws_scenes=*/false);

  AddBenchFlags(add("bench", RunBench, "Measure a server's latency and throughput"), options);
  return runners;
}

}  // namespace

int RunCommandLine(std::span<const char* const> argv, std::ostream& out, std::ostream& err,
                   bool err_is_terminal) {
  CLI::App app("Finds walls, doors, windows and furniture in point clouds.", "sope");
  app.set_version_flag("--version", SOPE_VERSION);
  app.footer("Each flag is also read from a variable, as --format is from SOPE_FORMAT.");
  app.require_subcommand(0, 1);
  CommandOptions options;
  const std::map<const CLI::App*, Runner> runners = AddSubcommands(app, options);
  try {
    app.parse(static_cast<int>(argv.size()), argv.data());
    for (CLI::App* subcommand : app.get_subcommands()) RejectBadVariables(*subcommand);
  } catch (const CLI::ParseError& error) {
    return app.exit(error, out, err) == 0 ? 0 : 2;
  }
  if (app.get_subcommands().empty()) {
    err << app.help();
    return 2;
  }

  Console console(out, err, err_is_terminal);
  const absl::Status status = runners.at(app.get_subcommands().front())(options, console);
  if (!status.ok()) console.Note(status.message());
  return status.ok() ? 0 : 1;
}

}  // namespace sope
