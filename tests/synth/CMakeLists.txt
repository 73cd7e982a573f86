sope_test(synth_test
  SOURCES buildings_test.cc generator_test.cc meshes_test.cc recipes_test.cc sensors_test.cc
          write_scans_test.cc
  DEPS sope_synth sope_checkpoint sope_io nlohmann_json::nlohmann_json)
if(TARGET obj-to-ply)
  add_dependencies(synth_test obj-to-ply)
  target_compile_definitions(synth_test PRIVATE SOPE_READS_OBJ)
endif()

# tools/test puts pytest on PATH.
add_test(NAME sweethome3d_test COMMAND pytest -q -p no:cacheprovider tests/synth
  WORKING_DIRECTORY "${PROJECT_SOURCE_DIR}")
