# zlib as a shared library, and its workload. LIBRARY and WORKLOADS name the folders of their sources.
cmake_minimum_required(VERSION 3.20)
project(zlib C)

include(CheckCCompilerFlag)
include(CheckIncludeFile)
check_include_file(unistd.h HAVE_UNISTD_H)
check_c_compiler_flag(-Wall HAVE_REAL_FLAG)
check_c_compiler_flag(-fno-such-flag HAVE_FALSE_FLAG)
if(NOT CMAKE_C_COMPILER_ID STREQUAL Clang OR NOT "c" IN_LIST CMAKE_C_IMPLICIT_LINK_LIBRARIES
        OR NOT HAVE_UNISTD_H OR NOT HAVE_REAL_FLAG OR HAVE_FALSE_FLAG)
    message(FATAL_ERROR "the compiler did not answer as clang does")
endif()

file(GLOB sources ${LIBRARY}/*.c)
add_library(z SHARED ${sources})
target_compile_definitions(z PUBLIC HAVE_UNISTD_H)
target_include_directories(z PUBLIC ${LIBRARY})

add_executable(program ${WORKLOADS}/zlib.c)
target_link_libraries(program z m)
