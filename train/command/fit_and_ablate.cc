#include "train/command/fit_and_ablate.h"

#include <algorithm>
#include <memory>
#include <string>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "core/flag_range.h"
#include "core/status_macros.h"
#include "server/admission/host_resources.h"
#include "server/model/checkpoint/bundled_model.h"
#include "train/analysis/ablation.h"
#include "train/command/process_setup.h"
#include "train/command/synth.h"
#include "train/fit/fit.h"

namespace sope::train {
namespace {

using Names = std::vector<std::string>;

const Parts kAllParts = {Part::kEncoder, Part::kProjector, Part::kDecoder, Part::kTokens};

CLI::Range AtLeast(int least) {
  return CLI::Range(least, 1 << 30, least > 0 ? "POSITIVE" : "NONNEGATIVE");
}

Names VariantKeys(bool served_only) {
  Names keys;
  for (const Variant& variant : kVariants) {
    if (!served_only || variant.projection == Projection::kNone) keys.emplace_back(variant.key);
  }
  return keys;
}

void AddDataFlags(CLI::App& app, DataOptions& data) {
  app.option_defaults()->group("Scans");
  CLI::Option* folder = app.add_option(
      "--data", data.folder, "A folder of labelled scans; without it, scans are generated");
  app.add_option("--validate-on", data.validation_folder,
                 "A separate folder of scans to measure F1 on");
  app.add_option("--validation-scans", data.validation_scans,
                 "The most scans to measure F1 on; 0 turns validation off")
      ->check(AtLeast(0));
  const size_t before = app.get_options().size();
  AddGeneratorFlags(app, data.generator);
  const std::vector<CLI::Option*> flags = app.get_options();
  for (size_t i = before; i < flags.size(); ++i) folder->excludes(flags[i]);
}

// The flags that both subcommands have. Their defaults are the values in `options`.
void AddRunFlags(CLI::App& app, FitOptions& options, int& threads) {
  Recipe& recipe = options.recipe;
  options.source = BundledModel();
  app.option_defaults()->always_capture_default();
  app.add_option("OUT", options.out, "The folder to train into")->required();
  AddDataFlags(app, options.data);

  app.option_defaults()->group("Optimization");
  app.add_option("--steps", recipe.steps, "The number of optimizer steps")->check(AtLeast(1));
  app.add_option("--batch", recipe.batch, "The global batch size, in scans")->check(AtLeast(1));
  app.add_option("--learning-rate,--lr", recipe.learning_rate, "The peak learning rate")
      ->check(Between(1e-9, 1));
  app.add_option_function<std::string>(
         "--optimizer", [&recipe](const std::string& name) { recipe.muon = name == "muon"; },
         "The default is muon when training from scratch, and adamw otherwise")
      ->check(CLI::IsMember({"adamw", "muon"}));
  app.add_option("--seed", recipe.seed,
                 "The random seed for shuffling, augmentation and new weights");
  app.add_flag_callback(
      "--no-augment", [&recipe] { recipe.augment = false; }, "Turn data augmentation off");
  app.add_option("--cached-examples", recipe.cached_examples,
                 "Train on this many fixed examples, and cache the frozen encoder's output")
      ->check(AtLeast(0));
  app.add_option("--validate-every", options.validate_every,
                 "The steps between validations; 0 validates only at the start and the end")
      ->check(AtLeast(0));
  app.add_option("--save-minutes", options.save_minutes, "The minutes between saves")
      ->check(Between(0, 1e6));

  app.option_defaults()->group("Hardware");
  app.add_option("--device", options.device, "auto, cpu, cuda or cuda:N");
  app.add_option_function<std::string>(
         "--precision", [&options](const std::string& name) { options.bf16 = name == "bfloat16"; },
         "The precision of matrix products; the default is bfloat16 if the device has it")
      ->check(CLI::IsMember({"float32", "bfloat16"}));
  app.add_option("--micro-batch", options.micro_batch,
                 "The scans in each pass of gradient accumulation; 0 means one on the CPU, and "
                 "the whole batch on a GPU")
      ->check(AtLeast(0));
  app.add_option("--threads", threads, "The compute threads of a run; 0 follows the CPU quota")
      ->check(CLI::Range(0, 4096));
  app.add_option("--workers", options.workers,
                 "The data loader's threads; 0 chooses for the device")
      ->check(CLI::Range(0, 4096));

  app.option_defaults()->group("Model");
  app.add_option("--from", options.source, "A checkpoint's folder, or its Hugging Face id");
  app.add_option("--config", recipe.config_patches,
                 R"(Changes to config.json, such as {"hidden_size": 128})")
      ->allow_extra_args(false)
      ->default_str("");
}

void AddModelFlags(CLI::App& app, Recipe& recipe) {
  const auto set_positions = [&recipe](const std::string& key) {
    recipe.config_patches.push_back(
        std::ranges::find(kVariants, key, &Variant::key)->ConfigPatch());
  };
  const auto freeze = [&recipe](const Names& names) {
    for (const std::string& name : names) {
      recipe.frozen.insert(
          static_cast<Part>(std::ranges::find(kPartNames, name) - kPartNames.begin()));
    }
  };
  app.add_option_function<std::string>("--positions", set_positions,
                                       "The position encoding; the default is that of --from")
      ->check(CLI::IsMember(VariantKeys(/*served_only=*/true)));
  app.add_flag_callback(
      "--scratch", [&recipe] { recipe.from_scratch = kAllParts; },
      "Train from scratch, with only the config and the tokenizer of --from");
  app.add_option_function<Names>("--freeze", freeze, "The parts of the model to freeze")
      ->delimiter(',')
      ->allow_extra_args(false)
      ->check(CLI::IsMember(Names(kPartNames.begin(), kPartNames.end())));
  app.add_flag("--forget", recipe.forget, "Drop the classes of --from that the scans do not label");
  app.add_option("--distill", recipe.distill,
                 "The weight of --from's own predictions in the targets; the default is 0.5 if "
                 "its classes and config are kept, and otherwise 0")
      ->check(Between(0, 1));
  app.add_flag("--color", recipe.color, "Use colour as an input, even if --from does not");
}

void AddDistributedFlags(CLI::App& app, DistributedOptions& distributed) {
  app.option_defaults()->group("Several GPUs or hosts");
  app.add_option("--processes", distributed.processes, "The number of processes in the run")
      ->check(AtLeast(1));
  app.add_option("--rank", distributed.rank, "This process's rank, counted from 0")
      ->check(AtLeast(0));
  app.add_option("--rendezvous", distributed.rendezvous, "The HOST:PORT on which rank 0 listens");
  app.add_option("--interface", distributed.interface,
                 "The network interface for reaching the other processes");
}

// The default ablation, which is small enough for a CPU.
AblationOptions SmallAblation() {
  AblationOptions options = {.jobs = 0};
  options.run.data.generator.max_floor_area_m2 = 14;
  options.run.data.validation_scans = 100;
  options.run.recipe = {.from_scratch = {Part::kProjector, Part::kDecoder, Part::kTokens},
                        .frozen = {Part::kEncoder},
                        .task = Task{.layout = false},
                        .steps = 500,
                        .batch = 8,
                        .learning_rate = 5e-3,
                        .cached_examples = 3000};
  return options;
}

constexpr const char* kSmallDecoder =
    R"({"hidden_size": 128, "intermediate_size": 256, "num_hidden_layers": 2, )"
    R"("num_attention_heads": 2, "num_key_value_heads": 2})";

}  // namespace

void AddFitCommand(CLI::App& app, Console& console, std::function<absl::Status()>& run) {
  struct Flags {
    FitOptions options;
    int threads = 0;
  };
  const auto flags = std::make_shared<Flags>();
  CLI::App& fit = *app.add_subcommand("fit", "Train or fine-tune a model, or resume a run");
  AddRunFlags(fit, flags->options, flags->threads);
  AddModelFlags(fit, flags->options.recipe);
  fit.add_option("--labels", flags->options.labels,
                 "A label-space file for the new model, in place of that of --from")
      ->check(CLI::ExistingFile);
  AddDistributedFlags(fit, flags->options.distributed);
  fit.callback([&console, &run, flags] {
    run = [&console, flags]() -> absl::Status {
      ConfigureProcess(flags->threads, /*runs=*/1);
      SOPE_ASSIGN_OR_RETURN(const History history,
                            Fit(flags->options, CatchStopSignals(), console));
      if (flags->options.distributed.rank != 0) return absl::OkStatus();
      console.Note(absl::StrCat("the model is in ", flags->options.out.string(),
                                "; pass that as --model to sope-server or sope"));
      return console.Result(ScoreTable(history, flags->options.recipe.steps));
    };
  });
}

void AddAblateCommand(CLI::App& app, Console& console, std::function<absl::Status()>& run) {
  struct Flags {
    AblationOptions options = SmallAblation();
    int threads = 0;
    bool whole = false;
  };
  const auto flags = std::make_shared<Flags>();
  CLI::App& ablate = *app.add_subcommand(
      "ablate", "Compare position encodings, as the SoPE paper's ablation does");
  AddRunFlags(ablate, flags->options.run, flags->threads);
  ablate
      .add_flag("--whole", flags->whole,
                "Train a whole model of --from's size, instead of a small decoder on its encoder")
      ->excludes("--cached-examples");
  ablate.option_defaults()->group("Ablation");
  ablate.add_option("--seeds", flags->options.seeds, "The number of runs of each variant")
      ->check(CLI::Range(1, 1000));
  ablate
      .add_option("--variants", flags->options.variants,
                  "The variants to compare; the default is all of them")
      ->delimiter(',')
      ->allow_extra_args(false)
      ->default_str("")
      ->check(CLI::IsMember(VariantKeys(/*served_only=*/false)));
  ablate
      .add_option("--runs-at-once", flags->options.jobs,
                  "The number of concurrent runs; 0 means one for each core, or one with --whole")
      ->check(CLI::Range(0, 4096));
  ablate.callback([&console, &run, &ablate, flags] {
    run = [&console, &ablate, flags]() -> absl::Status {
      AblationOptions options = flags->options;
      Recipe& recipe = options.run.recipe;
      if (flags->whole) {
        recipe.from_scratch = kAllParts;
        recipe.frozen.clear();
        recipe.task.reset();
        recipe.cached_examples = 0;
        if (ablate.count("--learning-rate") == 0) recipe.learning_rate.reset();
        if (ablate.count("--max-floor-area") == 0) options.run.data.generator.max_floor_area_m2 = 0;
      } else {
        recipe.config_patches.insert(recipe.config_patches.begin(), kSmallDecoder);
      }
      if (options.jobs == 0) options.jobs = flags->whole ? 1 : ReadHostLimits().cpus;
      ConfigureProcess(flags->threads, options.jobs);
      SOPE_ASSIGN_OR_RETURN(const auto scores, Ablate(options, CatchStopSignals(), console));
      console.Note(absl::StrCat(
          "each run: ", flags->whole ? "the whole model" : "a decoder on the frozen encoder",
          " for ", recipe.steps, " steps of ", recipe.batch, " scans, with ",
          recipe.config_patches.empty() ? "the config of --from"
                                        : absl::StrJoin(recipe.config_patches, " ")));
      SOPE_RETURN_IF_ERROR(console.Result(AblationTable(scores)));
      return CheckConclusive(scores);
    };
  });
}

}  // namespace sope::train
