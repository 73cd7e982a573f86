sope_test(engine_test SOURCES engine_test.cc scheduler_test.cc DEPS sope_engine sope_io)
