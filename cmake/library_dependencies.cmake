# All that the client library needs. client/library/sope-config.cmake.in finds the same.

# First, or the packages below disagree about -pthread, and a second configure rebuilds everything.
set(THREADS_PREFER_PTHREAD_FLAG ON)
find_package(Threads REQUIRED)

find_package(absl CONFIG REQUIRED)
# Debian and Ubuntu ship no config file. CMake's module lacks the Abseil that later releases need.
find_package(Protobuf CONFIG QUIET)
if(Protobuf_FOUND)
  set(SOPE_PROTOBUF_MODE CONFIG)
else()
  set(SOPE_PROTOBUF_MODE MODULE)
  find_package(Protobuf MODULE REQUIRED)
endif()
find_package(gRPC CONFIG REQUIRED)
find_package(OpenSSL REQUIRED)

# An Abseil that was built with NDEBUG, as conda's is, may lack what its headers call without it.
if(NOT CMAKE_BUILD_TYPE MATCHES "Rel")
  include(CheckCXXSourceCompiles)
  block()
    set(CMAKE_REQUIRED_LIBRARIES absl::synchronization)
    check_cxx_source_compiles([[
      #include "absl/synchronization/mutex.h"
      int main() { absl::Mutex mutex; }
    ]] SOPE_ABSEIL_LINKS_WITHOUT_NDEBUG)
  endblock()
  if(NOT SOPE_ABSEIL_LINKS_WITHOUT_NDEBUG)
    add_compile_definitions(NDEBUG)
  endif()
endif()
