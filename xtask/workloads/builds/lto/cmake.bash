# Slow. CMake's INTERPROCEDURAL_OPTIMIZATION, with a static and a shared library.
write_project
cat >CMakeLists.txt <<'END'
cmake_minimum_required(VERSION 3.20)
project(answer C)
include(CheckIPOSupported)
check_ipo_supported()
set(CMAKE_INTERPROCEDURAL_OPTIMIZATION ON)
add_library(static STATIC answer.c twice.c)
add_library(shared SHARED answer.c twice.c)
foreach(kind static shared)
    add_executable(with-${kind} main.c)
    target_link_libraries(with-${kind} ${kind})
endforeach()
END
CC=planish-cc LDFLAGS=$USE_LINKER cmake -DCMAKE_BUILD_TYPE=Release -B build
cmake --build build
check_built_project build libshared.so
