cmake_minimum_required(VERSION 3.20)

file(STRINGS include/qdp/qdp.h version_line REGEX "^#define QDP_VERSION ")
string(REGEX MATCH "[0-9]+\\.[0-9]+\\.[0-9]+" version "${version_line}")
project(qdp VERSION ${version} LANGUAGES C)

set(QDP_CUDA AUTO CACHE STRING "Build the GPU kernels: ON, OFF, or AUTO (if nvcc is found)")
set(QDP_CUDA_ARCHS "75;80;90;100;120" CACHE STRING "Compute capabilities to compile for")
set(QDP_SANITIZE "" CACHE STRING "Sanitizers, as for -fsanitize=")
option(QDP_WERROR "Treat warnings as errors" OFF)
option(QDP_KERNEL_CACHE "Share compiled kernels between builds, through scripts/cached" OFF)
option(QDP_TESTS "Build the C tests, and the library with their fault hooks" OFF)
option(QDP_FUZZ "Build the libFuzzer targets (needs clang)" OFF)
option(QDP_PYTHON "Build the Python extension" OFF)

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "" FORCE)
endif()
set(CMAKE_C_VISIBILITY_PRESET hidden)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)

add_compile_definitions(_GNU_SOURCE)
add_compile_options(-Wall -Wextra -Wshadow -Wstrict-prototypes -Wmissing-prototypes -Wvla -Wformat=2
                    -fno-math-errno $<$<C_COMPILER_ID:GNU>:-Wno-format-truncation>
                    $<$<BOOL:${QDP_WERROR}>:-Werror>)
# Versions of CMake put CMAKE_C_STANDARD's flag in different places, and ccache would tell them apart.
add_compile_options(-std=c11)
if(QDP_SANITIZE)
  add_compile_options(-fsanitize=${QDP_SANITIZE} -fno-sanitize-recover=all -fno-omit-frame-pointer -g1)
  # A flag or a pointer that was never set then holds a value that the sanitizers refuse.
  add_compile_options($<$<C_COMPILER_ID:Clang>:-ftrivial-auto-var-init=pattern>)
  add_link_options(-fsanitize=${QDP_SANITIZE})
endif()
if(QDP_TESTS)
  add_compile_definitions(QDP_TESTING)
endif()
if(QDP_FUZZ)
  add_compile_options(-fsanitize=fuzzer-no-link)
endif()

find_package(Threads REQUIRED)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS src/*.c)
add_library(qdp_objects OBJECT ${sources})
target_include_directories(qdp_objects PRIVATE include src)
include(cmake/Kernels.cmake)
set(system_libraries Threads::Threads m ${CMAKE_DL_LIBS})

# The command, the extension and the tests link the library statically.
add_library(qdp_static STATIC $<TARGET_OBJECTS:qdp_objects>)
target_include_directories(qdp_static PUBLIC include)
target_link_libraries(qdp_static PUBLIC ${system_libraries})

add_subdirectory(cli)
if(NOT SKBUILD AND NOT QDP_FUZZ)
  include(cmake/Install.cmake)
endif()
if(QDP_PYTHON)
  add_subdirectory(python)
endif()
if(QDP_TESTS)
  enable_testing()
  add_subdirectory(tests/c)
endif()
if(QDP_FUZZ)
  add_subdirectory(fuzz)
endif()
