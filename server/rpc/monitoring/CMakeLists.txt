find_package(prometheus-cpp CONFIG REQUIRED)
# Only its header: the package would add TLS and compression, which /metrics does not use.
find_path(HTTPLIB_INCLUDE_DIR httplib.h REQUIRED)

# What an operator sees: the metrics, and a line for each call.
sope_library(sope_monitoring
  SOURCES call_record.cc metrics.cc metrics_endpoint.cc
  PUBLIC sope_address sope_admission sope_core sope_proto prometheus-cpp::core Threads::Threads
  PRIVATE nlohmann_json::nlohmann_json)
target_include_directories(sope_monitoring SYSTEM PRIVATE "${HTTPLIB_INCLUDE_DIR}")
target_compile_definitions(sope_monitoring PRIVATE SOPE_VERSION="${PROJECT_VERSION}")
