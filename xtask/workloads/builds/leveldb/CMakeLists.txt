# LevelDB by its own rules, and the workload. SOURCE names LevelDB's folder.
cmake_minimum_required(VERSION 3.20)
project(leveldb-workload C CXX)

set(CMAKE_POLICY_DEFAULT_CMP0077 NEW)
set(LEVELDB_BUILD_TESTS OFF)
set(LEVELDB_BUILD_BENCHMARKS OFF)
add_subdirectory(${SOURCE} leveldb)

string(APPEND CMAKE_CXX_FLAGS " -fno-exceptions -fno-rtti")
include_directories(${SOURCE} ${SOURCE}/include ${CMAKE_BINARY_DIR}/leveldb/include)
add_library(workload OBJECT workload.cpp)
add_executable(program $<TARGET_OBJECTS:workload>)
target_link_libraries(program leveldb)

# All that the program's link reads.
add_custom_target(inputs DEPENDS workload leveldb)

# Its own rules need GoogleTest's source, and would optimize the library again for each of thirty programs.
# Here the tests use the system's GoogleTest, and all that have the usual main share a program.
file(GLOB_RECURSE tests ${SOURCE}/*_test.cc)
list(FILTER tests EXCLUDE REGEX "env_(posix|windows)_test")
foreach(test ${tests})
    get_filename_component(name ${test} NAME_WE)
    set_source_files_properties(${test} PROPERTIES COMPILE_DEFINITIONS main=main_of_${name})
endforeach()
add_compile_definitions(LEVELDB_PLATFORM_POSIX)
add_executable(most_tests EXCLUDE_FROM_ALL ${tests} ${SOURCE}/util/testutil.cc)
add_executable(env_posix_test EXCLUDE_FROM_ALL ${SOURCE}/util/env_posix_test.cc)
add_executable(c_test EXCLUDE_FROM_ALL ${SOURCE}/db/c_test.c)
target_link_libraries(most_tests leveldb gtest_main gmock gtest benchmark)
target_link_libraries(env_posix_test leveldb gmock gtest)
target_link_libraries(c_test leveldb)

add_custom_target(check COMMAND c_test COMMAND env_posix_test COMMAND most_tests)
