add_subdirectory(synth)

sope_library(sope_train_data
  SOURCES data/augment.cc data/dataset.cc data/label_file.cc data/scan_folder.cc
  PUBLIC sope_cloud sope_synth
  PRIVATE sope_checkpoint sope_io absl::crc32c)

sope_library(sope_train_cpu
  SOURCES cpu/attention.cc cpu/matmul.cc cpu/packing.cc cpu/parallel.cc cpu/row_gradients.cc
  PUBLIC absl::function_ref
  PRIVATE sope_kernels sope_torch hwy::hwy)
# Highway compiles these for the server's instruction sets, by making each include itself.
set_source_files_properties(cpu/packing.cc cpu/row_gradients.cc
  PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
get_target_property(highway_targets sope_kernels COMPILE_DEFINITIONS)
target_compile_definitions(sope_train_cpu PRIVATE ${highway_targets})

sope_library(sope_train_model
  SOURCES example/bins.cc example/example.cc example/packed_batch.cc example/packed_pyramid.cc
          example/position_ids.cc example/probe_targets.cc example/script_tokenizer.cc
          example/tensors.cc example/voxelized_cloud.cc example/writing_order.cc
          model/aten_kernels.cc model/autograd_ops.cc model/cpu_kernels.cc model/custom_gradient.cc
          model/forward.cc model/losses.cc model/model_spec.cc model/parameter_reader.cc
          model/sparse_convolution.cc model/teacher.cc model/trainable_model.cc
          model/varlen_attention.cc model/weight_init.cc
  PUBLIC sope_network sope_script sope_torch sope_train_cpu sope_train_data
  PRIVATE sope_io absl::crc32c)

sope_library(sope_train
  SOURCES analysis/ablation.cc analysis/attention_map.cc analysis/attention_picture.cc
          analysis/check_labels.cc analysis/label_warnings.cc fit/data_loader.cc
          fit/example_cache.cc fit/fit.cc fit/gradient_accumulator.cc fit/history.cc
          fit/learning_curves.cc fit/optimizer.cc fit/predict.cc fit/probe_warmup.cc
          fit/process_group.cc fit/projected_network.cc fit/pseudo_labels.cc fit/recipe_file.cc
          fit/resolve_options.cc fit/run_folder.cc fit/tcp_socket.cc fit/trainer.cc
  PUBLIC sope_console sope_train_model
  PRIVATE sope_address sope_drawing sope_engine sope_io sope_pipeline absl::crc32c)

sope_library(sope_train_profile
  SOURCES profile/fit_recognition.cc profile/fit_up.cc profile/fit_views.cc profile/profile.cc
  PUBLIC sope_console sope_train_data
  PRIVATE sope_engine sope_io sope_pipeline)

sope_program(sope-train
  SOURCES command/fit_and_ablate.cc command/main.cc command/process_setup.cc command/synth.cc
  DEPS sope_admission sope_bundled_model sope_train sope_train_profile CLI11::CLI11)
set_source_files_properties(command/main.cc
  PROPERTIES COMPILE_DEFINITIONS SOPE_VERSION="${PROJECT_VERSION}")
install(TARGETS sope-train COMPONENT train)

# Nothing names a symbol of LibTorch's CUDA half: it adds its kernels when it is loaded.
find_library(TORCH_CUDA_LIBRARY torch_cuda)
if(TORCH_CUDA_LIBRARY)
  target_link_libraries(sope-train
    PRIVATE -Wl,--push-state,--no-as-needed "${TORCH_CUDA_LIBRARY}" -Wl,--pop-state)
endif()
