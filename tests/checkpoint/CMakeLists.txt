sope_test(checkpoint_test
  SOURCES checkpoint_test.cc
  DEPS sope_checkpoint absl::check absl::strings)

if(TARGET cpr::cpr)
  target_sources(checkpoint_test PRIVATE hub_test.cc)
endif()
