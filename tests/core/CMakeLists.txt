# sope_test() links this, and conda-forge's Abseil does not build it. See status_matchers.h.
if(NOT TARGET absl::status_matchers)
  add_library(absl::status_matchers INTERFACE IMPORTED GLOBAL)
endif()

sope_test(core_test SOURCES packed_cloud_test.cc score_test.cc script_test.cc DEPS sope_core)
