sope_test(core_test SOURCES packed_cloud_test.cc score_test.cc script_test.cc DEPS sope_core)
