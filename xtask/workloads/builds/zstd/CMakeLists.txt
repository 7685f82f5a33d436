# zstd's static library by its own rules, and the workload. SOURCE names zstd's folder.
cmake_minimum_required(VERSION 3.20)
project(zstd-workload C)

set(CMAKE_POLICY_DEFAULT_CMP0077 NEW)
set(ZSTD_BUILD_SHARED OFF)
set(ZSTD_BUILD_TESTS ON)
add_subdirectory(${SOURCE}/build/cmake zstd EXCLUDE_FROM_ALL)

add_library(workload OBJECT ../../zstd.c)
target_include_directories(workload PRIVATE ${SOURCE}/lib)
add_executable(program $<TARGET_OBJECTS:workload>)
target_link_libraries(program libzstd_static)

# All that the program's link reads.
add_custom_target(inputs DEPENDS workload libzstd_static)

# Its random tests would run for minutes, so each has a seed and a count.
add_custom_target(check
    COMMAND fuzzer -s1 -i500
    COMMAND zstreamtest -s1 -i200
    COMMAND zstreamtest -s1 -i200 --newapi)
