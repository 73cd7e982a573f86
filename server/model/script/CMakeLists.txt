find_package(PCRE2 CONFIG REQUIRED COMPONENTS 8BIT)
find_package(utf8proc CONFIG REQUIRED)

sope_library(sope_script
  SOURCES bpe.cc confidence.cc drafter.cc grammar.cc grammar_compiler.cc draft_hints.cc room_planes.cc
          kinds.cc loop_detection.cc draft_model.cc prompt.cc regex_splitter.cc script_language.cc script_generator.cc
          softmax.cc sampler.cc tokenizer.cc generation_state.cc
  PUBLIC sope_checkpoint sope_cloud sope_core absl::flat_hash_map absl::statusor
  PRIVATE absl::check absl::strings hwy::hwy PCRE2::8BIT utf8proc::utf8proc)
set_source_files_properties(softmax.cc PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)  # It includes itself.
