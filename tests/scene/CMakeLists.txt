sope_test(scene_test SOURCES merge_test.cc refine_test.cc DEPS sope_scene sope_cloud)
