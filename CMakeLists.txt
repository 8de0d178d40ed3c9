cmake_minimum_required(VERSION 3.25)
project(xactsim VERSION 0.3.0 LANGUAGES CXX
        DESCRIPTION "Simulates contention in PostgreSQL's transaction machinery")

option(XACTSIM_TESTS "Build the tests" ${PROJECT_IS_TOP_LEVEL})
option(XACTSIM_UNITY "Compile each folder as one unit: faster from cold, slower to edit" ON)
if(PROJECT_IS_TOP_LEVEL AND NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "" FORCE)
endif()
set(CMAKE_CXX_FLAGS_RELEASE "-O2")
set(CMAKE_CXX_EXTENSIONS OFF)

find_package(Boost 1.74 REQUIRED COMPONENTS program_options)
find_package(fmt REQUIRED)
find_package(Threads REQUIRED)
find_library(PG_QUERY_LIBRARY pg_query REQUIRED)

include(GNUInstallDirs)
include(cmake/Layer.cmake)

xactsim_layer(sim sim Boost::headers fmt::fmt)
xactsim_layer(machine models/machine xactsim::sim)
xactsim_layer(postgres models/postgres xactsim::machine)
xactsim_layer(strategies models/strategies xactsim::postgres)
xactsim_layer(sql models/sql xactsim::postgres ${PG_QUERY_LIBRARY})
xactsim_layer(tally models/tally xactsim::postgres)
xactsim_layer(sampling models/sampling xactsim::sql xactsim::tally)
xactsim_layer(workload models/workload xactsim::sampling)
add_subdirectory(app)
xactsim_layer(cli cli xactsim::answers xactsim::import xactsim::live Boost::program_options)

add_executable(xactsim cli/main.cpp)
target_link_libraries(xactsim PRIVATE xactsim::cli)
xactsim_compile(xactsim)

if(PROJECT_IS_TOP_LEVEL)
  include(cmake/Install.cmake)
endif()

if(XACTSIM_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
