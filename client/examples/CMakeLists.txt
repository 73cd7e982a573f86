cmake_minimum_required(VERSION 3.25)
project(sope_example LANGUAGES CXX)

find_package(sope 0.1 REQUIRED)
add_executable(detect detect.cc)
target_link_libraries(detect PRIVATE sope::client)
