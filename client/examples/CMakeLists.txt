cmake_minimum_required(VERSION 3.25)
project(sope_example LANGUAGES CXX)

find_package(sope 0.1 REQUIRED)
foreach(program detect reach)
  add_executable(${program} ${program}.cc)
  target_link_libraries(${program} PRIVATE sope::client)
endforeach()
