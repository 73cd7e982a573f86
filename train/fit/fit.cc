#include "train/fit/fit.h"

#include <array>
#include <format>
#include <utility>

#include "absl/algorithm/container.h"
#include "absl/crc/crc32c.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "core/invalid.h"
#include "core/mapped_file.h"
#include "core/status_macros.h"
#include "io/file.h"
#include "server/model/checkpoint/label_space_file.h"
#include "server/model/checkpoint/profile_file.h"
#include "server/model/network/device_setup.h"
#include "server/model/network/exception_boundary.h"
#include "server/model/network/positional_encoding.h"
#include "train/fit/cancellation.h"
#include "train/fit/predict.h"
#include "train/fit/probe_warmup.h"
#include "train/fit/pseudo_labels.h"
#include "train/fit/recipe_file.h"
#include "train/fit/resolve_options.h"
#include "train/fit/trainer.h"

namespace sope::train {
namespace {

namespace fs = std::filesystem;

absl::Status CheckSameRecipeAsRankZero(const ProcessGroup& group, const std::string& recipe) {
  const int64_t own = static_cast<uint32_t>(absl::ComputeCrc32c(recipe));
  const Tensor main_checksum = ToTensor(std::array{own});
  SOPE_RETURN_IF_ERROR(group.Broadcast(main_checksum));
  if (main_checksum.item<int64_t>() == own) return absl::OkStatus();
  return Invalid("this process's flags, model or scans differ from those of rank 0: %s", recipe);
}

absl::StatusOr<Dataset> OpenData(const FitOptions& options) {
  absl::StatusOr<Dataset> data = OpenDataset(options.data);
  if (data.ok() || !options.data.folder.empty() || options.recipe.forget) return data;
  return Invalid("%s. Generated scans label the classes of --from too, unless you add --forget",
                 data.status().message());
}

absl::StatusOr<ModelSpec> MakeRunSpec(const Checkpoint& source, const Dataset& data,
                                      const LabelSpace& labels, const Recipe& recipe) {
  const std::vector<std::string>& known = source.config().categories;
  std::vector<std::string> classes = recipe.forget ? data.classes : known;
  for (const std::string& name : data.classes) {
    if (!absl::c_linear_search(classes, name)) classes.push_back(name);
  }
  SOPE_ASSIGN_OR_RETURN(ModelSpec model_spec,
                        MakeModelSpec(source, {.patches = recipe.config_patches,
                                               .classes = classes,
                                               .labels = labels,
                                               .open_vocabulary = !recipe.forget && known.empty(),
                                               .from_scratch = recipe.from_scratch}));
  if (!model_spec.new_tokens.empty() && recipe.frozen.contains(Part::kTokens)) {
    return Invalid("a new class is a new token, and cannot be learned with --freeze tokens");
  }
  return model_spec;
}

// Copies an optional file. One that the run's folder has already is kept, because it may have been
// measured or edited since.
absl::Status InheritFile(const fs::path& from, const fs::path& to) {
  if (!fs::exists(from) || fs::exists(to)) return absl::OkStatus();
  SOPE_ASSIGN_OR_RETURN(const MappedFile file, MappedFile::Open(from));
  return WriteFileAtomically(to, file.text());
}

absl::StatusOr<LabelSpace> LoadOptionalLabelSpace(const fs::path& path) {
  if (!fs::exists(path)) return DefaultLabelSpace();
  SOPE_ASSIGN_OR_RETURN(const MappedFile file, MappedFile::Open(path));
  return ParseLabelSpace(std::array{LabelSpaceText{path.native(), file.text()}});
}

ScanSet UntilStopped(const ScanSet& scans, const std::atomic<bool>& stop) {
  return {scans.size, [&](int64_t index) -> absl::StatusOr<LabelledScan> {
            SOPE_RETURN_IF_ERROR(CheckNotStopped(stop));
            return scans.read(index);
          }};
}

void LogRunSummary(const FitOptions& options, const ModelConfig& config, const Checkpoint& source,
                   const TrainableModel& model, const Dataset& data, at::Device device,
                   Console& console) {
  int64_t trained = 0;
  for (const auto& [name, parameter] : model.Parameters()) trained += parameter.numel();
  std::vector<std::string> added = config.categories;
  std::erase_if(added, [&](const std::string& name) {
    return absl::c_linear_search(source.config().categories, name);
  });
  for (const std::string& note : data.notes) console.Note(note);
  console.Note(std::format(
      "training {:.3g} M parameters with {} on {} in {}, on {} scans, with {} to validate{}{}",
      trained / 1e6, DescribePositions(config.decoder), device.str(),
      *options.bf16 ? "bfloat16" : "float32",
      data.training.size == ScanSet::kUnbounded ? "generated" : absl::StrCat(data.training.size),
      data.validation.size, added.empty() ? "" : "; new classes: ", absl::StrJoin(added, ", ")));
}

absl::StatusOr<History> FitOrThrow(const FitOptions& requested, const std::atomic<bool>& stop,
                                   Console& console) {
  SOPE_ASSIGN_OR_RETURN(const at::Device device,
                        ChooseDevice(requested.device, requested.distributed.rank));
  SOPE_ASSIGN_OR_RETURN(const Checkpoint source, Checkpoint::Open(requested.source));
  SOPE_ASSIGN_OR_RETURN(FitOptions options, ResolveOptions(requested, source, device));
  const Recipe& recipe = options.recipe;
  SOPE_ASSIGN_OR_RETURN(Dataset data, OpenData(options));
  // Check the flags before creating a folder or spending minutes on pseudo-labels. The spec is made
  // again afterwards, because those may add classes.
  fs::path labels_file = options.labels.empty() ? source.folder() / kLabelsFile : options.labels;
  if (fs::exists(options.out / kLabelsFile))
    labels_file = options.out / kLabelsFile;  // It resumes.
  SOPE_ASSIGN_OR_RETURN(const LabelSpace labels, LoadOptionalLabelSpace(labels_file));
  SOPE_RETURN_IF_ERROR(MakeRunSpec(source, data, labels, recipe).status());
  if (options.distributed.processes > 1) {
    console.Note("waiting for the other processes at " + options.distributed.rendezvous);
  }
  SOPE_ASSIGN_OR_RETURN(const ProcessGroup group, ProcessGroup::Join(options.distributed));
  SOPE_RETURN_IF_ERROR(ResolveForSavedRun(group, source, device, options));

  const std::string description = DescribeRecipe(options, source, data);
  std::optional<RunFolder> folder;
  fs::path own = options.out;  // Each process writes the files that it reads.
  if (group.is_main_process()) {
    SOPE_ASSIGN_OR_RETURN(folder, RunFolder::Open(options.out, description));
  } else {
    own = TrainingFile(options.out, absl::StrCat("rank-", group.rank()));
    fs::create_directories(own);
  }
  SOPE_RETURN_IF_ERROR(CheckSameRecipeAsRankZero(group, description));

  // Validation runs on the server's engine, which may have been built without CUDA.
  const std::string serving_device =
      device.is_cuda() && ProbeGpu(device.index()).ok() ? device.str() : "cpu";
  if (!recipe.forget && !options.data.folder.empty()) {
    const std::string name =
        absl::StrCat("labels-", source.fingerprint(), "-", data.training.fingerprint);
    SOPE_RETURN_IF_ERROR(AddPseudoLabels({{source.folder(), serving_device},
                                          source.config(),
                                          labels,
                                          TrainingFile(own, name),
                                          stop,
                                          console},
                                         data));
  }
  SOPE_ASSIGN_OR_RETURN(const ModelSpec model_spec, MakeRunSpec(source, data, labels, recipe));
  SOPE_RETURN_IF_ERROR(WriteModelSpec(model_spec, own));
  SOPE_RETURN_IF_ERROR(InheritFile(labels_file, own / kLabelsFile));
  // A fine-tune scores much as its source does, unless a part of it starts from scratch.
  if (recipe.from_scratch.empty()) {
    SOPE_RETURN_IF_ERROR(InheritFile(source.folder() / kProfileFile, own / kProfileFile));
  }
  SOPE_ASSIGN_OR_RETURN(const ScriptTokenizer tokenizer,
                        ScriptTokenizer::Load(own, model_spec.config));
  const TrainableModel model(
      source, model_spec, tokenizer,
      {recipe.from_scratch, recipe.frozen, device, *options.bf16 ? at::kBFloat16 : at::kFloat,
       recipe.seed, *recipe.distill});

  std::optional<ExampleCache> cache;
  if (recipe.cached_examples > 0) {
    const std::string name = CacheName(recipe, source, data, tokenizer.labels().writing_order());
    cache.emplace(source, options.cache.empty() ? TrainingFile(own, name) : options.cache / name);
  }
  std::span<const std::string> teacher_classes;
  if (*recipe.distill > 0) teacher_classes = source.config().categories;
  DataLoader loader({data, model_spec.config, tokenizer, recipe, std::move(cache), teacher_classes},
                    console);
  TrainerArgs run = {options, model, loader, group, device, folder, {}, stop, console};
  if (data.validation.size > 0) {
    run.validate = [&](int64_t step) {
      return Validate({step == 0 ? source.folder() : options.out, serving_device,
                       TaskName(recipe.task.value_or(Task())), recipe.projection},
                      UntilStopped(data.validation, stop), console);
    };
  }
  if (folder) LogRunSummary(options, model_spec.config, source, model, data, device, console);
  if (folder && !recipe.from_scratch.contains(Part::kDecoder) && !folder->HasState()) {
    console.Progress("warming up the probes");
    SOPE_RETURN_IF_ERROR(
        WarmUpProbes(model, loader, int64_t{recipe.steps} * recipe.batch, device, stop));
  }
  return Train(run);
}

}  // namespace

absl::StatusOr<History> Fit(const FitOptions& options, const std::atomic<bool>& stop,
                            Console& console) {
  return CatchAsStatus([&]() -> absl::StatusOr<History> {
    try {
      return FitOrThrow(options, stop, console);
    } catch (const c10::OutOfMemoryError&) {
      return absl::ResourceExhaustedError("the GPU is out of memory; lower --micro-batch");
    }
  });
}

}  // namespace sope::train
