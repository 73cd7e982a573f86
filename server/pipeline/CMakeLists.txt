sope_library(sope_pipeline
  SOURCES align.cc engine_reader.cc pipeline.cc
  PUBLIC sope_cloud sope_core absl::any_invocable absl::time
  PRIVATE sope_engine)
