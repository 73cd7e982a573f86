find_package(PCRE2 CONFIG REQUIRED COMPONENTS 8BIT)
find_package(utf8proc CONFIG REQUIRED)

sope_library(sope_script
  SOURCES byte_pairs.cc decision.cc drafter.cc grammar.cc grammar_compiler.cc hints.cc landmarks.cc
          loops.cc prior.cc prompt.cc regex_splitter.cc script_language.cc script_writer.cc
          softmax.cc token_picker.cc tokenizer.cc transcript.cc
  PUBLIC sope_checkpoint sope_cloud sope_core absl::flat_hash_map absl::statusor
  PRIVATE absl::check absl::strings hwy::hwy PCRE2::8BIT utf8proc::utf8proc)
