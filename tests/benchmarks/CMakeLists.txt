# A project of its own, so that the normal build needs neither ns-3 nor SystemC. scripts/benchmark builds it.
cmake_minimum_required(VERSION 3.25)
set(CMAKE_BUILD_TYPE Release CACHE STRING "")
project(xactsim_benchmarks LANGUAGES CXX)
set(CMAKE_CXX_FLAGS_RELEASE "-O2")

add_subdirectory(../.. xactsim EXCLUDE_FROM_ALL)
find_library(NS3_CORE_LIBRARY ns3-core REQUIRED)
find_library(SYSTEMC_LIBRARY systemc REQUIRED)

foreach(program IN ITEMS lock_xactsim lock_ns3 lock_systemc xip_search)
  add_executable(${program} ${program}.cpp)
endforeach()
target_link_libraries(lock_xactsim PRIVATE xactsim::sim)
target_link_libraries(lock_ns3 PRIVATE ${NS3_CORE_LIBRARY})
target_link_libraries(lock_systemc PRIVATE ${SYSTEMC_LIBRARY})
# Debian's builds of both peers work only with exactly this standard.
set_target_properties(lock_ns3 lock_systemc xip_search PROPERTIES CXX_STANDARD 17)
