sope_test(pipeline_test
  SOURCES pipeline_test.cc survey_test.cc
  DEPS sope_pipeline absl::synchronization)
