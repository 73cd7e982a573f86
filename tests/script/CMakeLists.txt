sope_test(script_test
  SOURCES fake_decoder.cc kinds_test.cc language_test.cc occupancy_test.cc
          generator_property_test.cc generator_test.cc
  DEPS sope_script absl::strings)
