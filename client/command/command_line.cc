#include "client/command/command_line.h"

#include <CLI/CLI.hpp>
#include <map>
#include <string>

#include "absl/strings/ascii.h"
#include "absl/strings/str_replace.h"
#include "client/command/subcommands.h"

namespace sope {
namespace {

using Runner = absl::Status (*)(const CommandOptions&, Console&);

constexpr int kOpenLoopConcurrency = 256;
constexpr double kBenchSeconds = 10;

// Adds the flag `--name`, which is also read from SOPE_NAME.
template <typename T>
CLI::Option* AddFlag(CLI::App& app, const std::string& names, T& value, const std::string& help) {
  CLI::Option* option = app.add_option(names, value, help);
  const std::string name = absl::StrReplaceAll(option->get_lnames().front(), {{"-", "_"}});
  return option->envname("SOPE_" + absl::AsciiStrToUpper(name));
}

template <typename T>
void AddChoice(CLI::App& app, const std::string& name, T& value,
               const std::map<std::string, T>& choices, const std::string& help) {
  // Checked as text, so that help and errors show the names and not the enumerators' numbers.
  app.add_option_function<std::string>(
         "--" + name, [&value, choices](const std::string& word) { value = choices.at(word); },
         help)
      ->check(CLI::IsMember(choices))
      ->envname("SOPE_" + absl::AsciiStrToUpper(name));
}

void AddOutputFlags(CLI::App& app, CommandOptions& options, bool draws_scenes) {
  std::map<std::string, Format> formats = {{"table", Format::kTable}, {"json", Format::kJson}};
  if (draws_scenes) formats.insert({{"script", Format::kScript}, {"svg", Format::kSvg}});
  AddChoice(app, "format", options.format, formats, "By default a table, or what -o ends in");
  AddFlag(app, "-o,--output", options.output, "A file, or a folder for one file a scan");
  app.parse_complete_callback([&app, &options, formats] {
    if (app.count("--format") > 0) return;
    for (const auto& [name, format] : formats) {
      if (options.output.extension() == "." + name) options.format = format;
    }
  });
}

void AddServerFlags(CLI::App& app, ServerFlags& flags) {
  AddFlag(app, "--server", flags.address,
          "HOST:PORT or unix:PATH. By default, start a private one");
  AddFlag(app, "--model", flags.model, "The private server's model: a folder or a Hugging Face id");
  AddFlag(app, "--device", flags.device, "The private server's device: auto, cpu or cuda[:N]");
  AddFlag(app, "--timeout", flags.timeout_s, "Seconds that a call may take")
      ->check(CLI::PositiveNumber);
}

void AddRetryFlag(CLI::App& app, ServerFlags& flags) {
  AddFlag(app, "--retry-for", flags.retry_for_s, "Seconds to keep trying an absent or busy server")
      ->check(CLI::NonNegativeNumber);
}

void AddRequestFlags(CLI::App& app, CommandOptions& options) {
  RequestFlags& flags = options.request;
  app.add_option("scans", options.scans, "PLY or PCD files, in metres with z up")->required();
  AddFlag(app, "--quality", flags.quality, "raw is the bare model")
      ->check(CLI::IsMember({"default", "raw"}));
  AddFlag(app, "--temperature", flags.temperature, "Above 0, sample the script's tokens")
      ->check(CLI::NonNegativeNumber);
  AddFlag(app, "--top-k", flags.top_k, "Sample from this many tokens; 0 is all");
  AddFlag(app, "--top-p", flags.top_p, "Sample from this share of the probability")
      ->check(CLI::Range(0.0, 1.0));
  AddFlag(app, "--seed", flags.seed, "Seeds the sampling");
  AddServerFlags(app, options.server);
}

void AddPerceiveFlags(CLI::App& app, Rpc rpc, CommandOptions& options) {
  app.preparse_callback([rpc, &options](size_t) { options.request.rpc = rpc; });
  AddOutputFlags(app, options, /*draws_scenes=*/true);
  if (rpc != Rpc::kEstimateLayout) {
    AddFlag(app, "--classes", options.request.classes, "Keep only these, such as chair,table")
        ->delimiter(',')
        ->allow_extra_args(false)
        ->default_str("");
    AddFlag(app, "--min-score", options.request.min_score, "Keep objects that score at least this")
        ->check(CLI::Range(0.0, 1.0));
  }
  AddRequestFlags(app, options);
  AddRetryFlag(app, options.server);
  AddFlag(app, "-j,--jobs", options.jobs, "Scans in flight at once")->check(CLI::Range(1, 256));
}

void AddBenchFlags(CLI::App& app, CommandOptions& options) {
  LoadOptions& load = options.load;
  AddFlag(app, "--concurrency", load.concurrency, "Calls in flight; with --rate, the most (256)")
      ->check(CLI::Range(1, 4096));
  AddFlag(app, "--rate", load.rate_per_s,
          "Calls a second, whatever the server does; 0 is a closed loop")
      ->check(CLI::NonNegativeNumber);
  AddFlag(app, "--count", load.count, "Stop after this many calls")->check(CLI::NonNegativeNumber);
  AddFlag(app, "--seconds", load.seconds, "Stop after this long; 10 if there is no --count")
      ->check(CLI::NonNegativeNumber);
  AddFlag(app, "--warmup", options.warmup, "Calls to make before measuring")
      ->check(CLI::NonNegativeNumber);
  AddOutputFlags(app, options, /*draws_scenes=*/false);
  AddRequestFlags(app, options);
  app.final_callback([&app, &load] {
    if (load.count == 0 && load.seconds == 0) load.seconds = kBenchSeconds;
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
  info.add_option("scans", options.scans, "PLY or PCD files");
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
  app.option_defaults()->always_capture_default();
  app.require_subcommand(0, 1);
  CommandOptions options;
  const std::map<const CLI::App*, Runner> runners = AddSubcommands(app, options);
  try {
    app.parse(static_cast<int>(argv.size()), argv.data());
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
