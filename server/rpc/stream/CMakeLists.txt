sope_library(sope_stream_call
  SOURCES conversation.cc frames.cc session.cc stream_call.cc update.cc
  PUBLIC sope_gate sope_messages sope_stream
  PRIVATE sope_cloud sope_pipeline absl::synchronization)
