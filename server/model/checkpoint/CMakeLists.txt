sope_library(sope_checkpoint
  SOURCES checkpoint.cc config.cc json_reader.cc mapped_file.cc safetensors.cc stored_tensor.cc
          tensor_table.cc
  PUBLIC absl::statusor
  PRIVATE absl::check absl::cleanup absl::strings nlohmann_json::nlohmann_json)
