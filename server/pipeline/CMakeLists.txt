sope_library(sope_pipeline
  SOURCES pipeline.cc
  PUBLIC sope_core absl::any_invocable absl::time
  PRIVATE sope_engine)
