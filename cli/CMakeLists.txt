find_package(nlohmann_json 3.11 REQUIRED)
find_package(PostgreSQL REQUIRED)
find_library(CSV_LIBRARY csv REQUIRED)

xactsim_layer(cli cli xactsim::strategies xactsim::workload Boost::program_options Threads::Threads
              PostgreSQL::PostgreSQL ${CSV_LIBRARY})
target_link_libraries(xactsim_cli PRIVATE $<BUILD_INTERFACE:nlohmann_json::nlohmann_json>)

# Built-in scenarios, machine profiles and helper scripts are compiled in; see text/resources.hpp.
file(GLOB_RECURSE resources CONFIGURE_DEPENDS
  ${PROJECT_SOURCE_DIR}/scenarios/*.json ${PROJECT_SOURCE_DIR}/scenarios/*.sql ${PROJECT_SOURCE_DIR}/scenarios/*.conf
  *.py *.sh *.sql *.css *.json)
set(generated ${PROJECT_BINARY_DIR}/include/generated)
file(CONFIGURE OUTPUT ${generated}/version.inc CONTENT "\"${PROJECT_VERSION}\"\n")
include(${PROJECT_SOURCE_DIR}/cmake/Embed.cmake)
xactsim_embed(${generated}/resources.inc ${resources})
target_include_directories(xactsim_cli PRIVATE ${generated})
set_source_files_properties(text/resources.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)

add_executable(xactsim main.cpp)
target_link_libraries(xactsim PRIVATE xactsim::cli)
set_target_properties(xactsim PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})

if(PROJECT_IS_TOP_LEVEL)
  include(${PROJECT_SOURCE_DIR}/cmake/Install.cmake)
endif()
