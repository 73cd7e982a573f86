# Somebody else's project, which gets the client library from the git URL in SOPE_URL.
cmake_minimum_required(VERSION 3.25)
project(parent LANGUAGES CXX)
set(CMAKE_CXX_STANDARD 17)

include(FetchContent)
FetchContent_Declare(sope GIT_REPOSITORY "${SOPE_URL}" GIT_TAG main)
FetchContent_MakeAvailable(sope)

add_executable(detect detect.cc)
target_link_libraries(detect PRIVATE sope::client)
install(TARGETS detect)
