#include "train/command/synth.h"

#include <cstdint>
#include <filesystem>
#include <iostream>
#include <memory>
#include <string>

#include "absl/strings/str_split.h"
#include "core/flag_range.h"
#include "core/status_macros.h"
#include "train/synth/write_scans.h"

namespace sope {
namespace {

constexpr char kAllKinds[] = "all";

struct SynthOptions {
  std::filesystem::path folder;
  int count = 100;
  uint32_t seed = 0;
  bool print_recipes = false;
  std::string buildings;  // Kinds with commas between them, or kAllKinds. Empty for rooms.
  GeneratorOptions generator;
};

absl::Status Write(const SynthOptions& options) {
  if (options.buildings.empty()) {
    SOPE_ASSIGN_OR_RETURN(const auto generator, Generator::Create(options.generator));
    return WriteScans(*generator, options.seed, options.count, options.folder);
  }
  BuildingGeneratorOptions buildings = {.generator = options.generator};
  if (options.buildings != kAllKinds) buildings.kinds = absl::StrSplit(options.buildings, ',');
  SOPE_ASSIGN_OR_RETURN(const auto generator, BuildingGenerator::Create(buildings));
  return WriteScans(*generator, options.seed, options.count, options.folder);
}

absl::Status Synthesize(const SynthOptions& options) {
  if (options.print_recipes) {
    std::cout << BuiltInRecipes() << std::flush;
    return std::cout ? absl::OkStatus() : absl::DataLossError("cannot write to standard output");
  }
  SOPE_RETURN_IF_ERROR(Write(options));
  std::cerr << "Wrote " << options.count << (options.count == 1 ? " scan to " : " scans to ")
            << options.folder.string() << "\n";
  return absl::OkStatus();
}

}  // namespace

void AddGeneratorFlags(CLI::App& app, GeneratorOptions& options) {
  app.add_option("--classes", options.classes,
                 "The furniture classes to label, or all; the rest is clutter")
      ->delimiter(',')
      ->allow_extra_args(false)
      ->default_str("");
  app.add_option("--recipes", options.recipes,
                 "A file of rooms, furniture and sensors that replaces the built-in recipes")
      ->type_name("FILE");
  app.add_option("--meshes", options.meshes,
                 "A folder of extra furniture meshes, with a subfolder for each class")
      ->type_name("DIR");
  app.add_option("--max-floor-area", options.max_floor_area_m2,
                 "The largest floor area of a generated scan, in square metres; 0 means no limit")
      ->check(Between(0, 1e6));
}

void AddSynthCommand(CLI::App& app, std::function<absl::Status()>& run) {
  const auto options = std::make_shared<SynthOptions>();
  CLI::App* synth = app.add_subcommand("synth", "Generate synthetic labelled scans");
  synth->add_option("DIR", options->folder, "The folder to write or add to");
  synth->add_option("--count", options->count, "The number of scans")
      ->check(CLI::Range(1, 1'000'000));
  synth->add_option("--seed", options->seed, "The random seed; the same seed gives the same scans");
  synth
      ->add_option("--buildings", options->buildings,
                   "Generate whole buildings of these kinds in turn, instead of a few rooms")
      ->type_name("[KIND,...]")
      ->expected(0, 1)
      ->default_str(kAllKinds);
  AddGeneratorFlags(*synth, options->generator);
  synth->add_flag("--print-recipes", options->print_recipes, "Print the built-in recipes and exit");
  synth->callback([options, &run] {
    if (options->folder.empty() && !options->print_recipes) throw CLI::RequiredError("DIR");
    run = [options] { return Synthesize(*options); };
  });
}

}  // namespace sope
