sope_test(scene_test SOURCES layout_test.cc merge_test.cc refine_test.cc unknown_objects_test.cc
  DEPS sope_scene sope_checkpoint sope_cloud)
