# The library that users link. Its headers are C++17, and are included as "sope/client.h".
sope_library(sope_client
  SOURCES library/client.cc library/cloud.cc library/grpc_connection.cc library/retry.cc
  PUBLIC sope_proto absl::span absl::statusor absl::time
  PRIVATE absl::random_random absl::strings)
target_include_directories(sope_client
  PUBLIC "$<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>")
target_compile_features(sope_client INTERFACE cxx_std_17)
add_library(sope::client ALIAS sope_client)

sope_library(sope_export
  SOURCES export/alignment.cc export/floor_plan.cc export/page.cc export/reply.cc export/text.cc
  PUBLIC sope_core sope_proto
  PRIVATE absl::absl_check utf8_range::utf8_validity)

sope_library(sope_command_line
  SOURCES command/backend.cc command/batch.cc command/bench.cc command/command_line.cc
          command/console.cc command/eval.cc command/info.cc command/load.cc command/perceive.cc
          command/private_server.cc command/request_flags.cc
  PUBLIC sope_client sope_export sope_io absl::synchronization
  PRIVATE CLI11::CLI11 nlohmann_json::nlohmann_json absl::overload)
set_source_files_properties(command/command_line.cc
  PROPERTIES COMPILE_DEFINITIONS SOPE_VERSION="${PROJECT_VERSION}")

sope_program(sope_command SOURCES command/main.cc DEPS sope_command_line absl::log_initialize)
set_target_properties(sope_command PROPERTIES OUTPUT_NAME sope)

include(install.cmake)
