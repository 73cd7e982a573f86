sope_program(service_test
  SOURCES flags_test.cc reply_test.cc request_test.cc server_test.cc
  DEPS sope_service sope_health_proto absl::check absl::synchronization GTest::gmock_main)
