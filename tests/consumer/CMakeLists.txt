# Stands for another project: it takes xactsim from an installation or, given XACTSIM_GIT, from a repository.
cmake_minimum_required(VERSION 3.25)
project(consumer LANGUAGES CXX)

if(XACTSIM_GIT)
  include(FetchContent)
  FetchContent_Declare(xactsim GIT_REPOSITORY ${XACTSIM_GIT} GIT_TAG main)
  FetchContent_MakeAvailable(xactsim)
else()
  find_package(xactsim 0.1 REQUIRED)
endif()

add_executable(consumer main.cpp)
target_link_libraries(consumer PRIVATE xactsim::cli)

enable_testing()
add_test(NAME consumer
         COMMAND consumer bench -S --set strategy.subtrans=mine --set strategy.mine.depth=7 --format json)
set_tests_properties(consumer PROPERTIES LABELS unit
                     PASS_REGULAR_EXPRESSION "\"depth\": 7.*\"transactions\": 10,.*mine is only an example")
