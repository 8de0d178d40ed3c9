# A project of its own, since every layer needs the fuzzer's flags. scripts/fuzz builds and runs it.
cmake_minimum_required(VERSION 3.25)
project(xactsim_fuzz LANGUAGES CXX)

# Tracing comparisons would take half of the time, and memcmp is watched without it.
add_compile_options(-O1 -gline-tables-only -D_GLIBCXX_ASSERTIONS -fsanitize=fuzzer-no-link,address,undefined
                    -fno-sanitize-recover=all -fno-sanitize-coverage=trace-cmp)
add_link_options(-fsanitize=fuzzer-no-link,address,undefined)
add_subdirectory(../.. xactsim EXCLUDE_FROM_ALL)

add_executable(fuzz_readers readers.cpp mutator.cpp)
target_link_libraries(fuzz_readers PRIVATE xactsim::import)
target_link_options(fuzz_readers PRIVATE -fsanitize=fuzzer)
