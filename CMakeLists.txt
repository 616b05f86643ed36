cmake_minimum_required(VERSION 3.20)
project(bergy VERSION 0.1.0 DESCRIPTION "Apache Iceberg in C" LANGUAGES C)

option(BERGY_TESTS "Build the unit tests" OFF)
option(BERGY_WERROR "Treat warnings as errors" OFF)
option(BERGY_FUZZ "With the tests and Clang: build for libFuzzer" OFF)
option(BERGY_LINK_OPTIONAL "Link the optional libraries, and load none on first use" OFF)
set(BERGY_SANITIZE "" CACHE STRING "Sanitizers to build with, such as address,undefined")

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "" FORCE)
endif()
set(CMAKE_C_STANDARD 11)
set(CMAKE_C_STANDARD_REQUIRED ON)
set(CMAKE_C_VISIBILITY_PRESET hidden)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)

include(GNUInstallDirs)
find_package(Threads REQUIRED)
find_package(PkgConfig REQUIRED)
set(LINKED libzstd libdeflate snappy liblz4 libbrotlidec libbrotlienc sqlite3 yaml-0.1 expat zlib)
# These are loaded on first use, so the build needs only their headers.
set(LATE_LOADED libcurl libcrypto libpq libmariadb odbc geos libzip libmicrohttpd)
pkg_check_modules(LATE REQUIRED ${LATE_LOADED})
if(BERGY_LINK_OPTIONAL)
  list(APPEND LINKED ${LATE_LOADED})
  set_property(DIRECTORY APPEND PROPERTY COMPILE_DEFINITIONS BG_LINK_OPTIONAL)
endif()
pkg_check_modules(DEPS REQUIRED IMPORTED_TARGET ${LINKED})
include_directories(SYSTEM ${LATE_INCLUDE_DIRS})

add_compile_definitions(_GNU_SOURCE)
# Fused multiply-add would make floating-point results depend on the CPU.
add_compile_options(-Wall -Wextra -Wconversion -Wshadow -Wvla -Wmissing-prototypes
  -fno-strict-aliasing -ffp-contract=off)
if(BERGY_WERROR)
  add_compile_options(-Werror)
endif()
if(BERGY_SANITIZE)
  add_compile_options(-fsanitize=${BERGY_SANITIZE} -fno-sanitize-recover=all
    -fno-omit-frame-pointer)
  add_link_options(-fsanitize=${BERGY_SANITIZE})
endif()
if(BERGY_SANITIZE MATCHES address)
  add_compile_definitions(BG_SANITIZED)
endif()
if(BERGY_TESTS)
  add_compile_definitions(BG_WITH_ASSERTIONS)
endif()
if(BERGY_FUZZ)
  add_compile_options(-fsanitize=fuzzer-no-link)
endif()

# The shared library exports the public API alone; the unit tests link the same objects statically.
file(GLOB_RECURSE LIBRARY_SOURCES CONFIGURE_DEPENDS src/*.c)
add_library(bergy_core STATIC ${LIBRARY_SOURCES})
target_include_directories(bergy_core PUBLIC include src)
target_link_libraries(bergy_core PUBLIC PkgConfig::DEPS Threads::Threads m ${CMAKE_DL_LIBS})

add_library(bergy SHARED $<TARGET_OBJECTS:bergy_core>)
add_library(bergy::bergy ALIAS bergy)
target_include_directories(bergy PUBLIC
  $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include> $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
target_link_libraries(bergy PRIVATE PkgConfig::DEPS Threads::Threads m ${CMAKE_DL_LIBS})
set_target_properties(bergy PROPERTIES VERSION ${PROJECT_VERSION} SOVERSION 0)
# The pool's threads outlive any one call, so their code must outlive dlclose.
target_link_options(bergy PRIVATE LINKER:-z,nodelete)

# The command sees only the public headers, and finds the library relative to itself.
file(GLOB_RECURSE COMMAND_SOURCES CONFIGURE_DEPENDS cli/*.c)
add_executable(bergy_cli ${COMMAND_SOURCES})
target_include_directories(bergy_cli PRIVATE cli)
target_link_libraries(bergy_cli PRIVATE bergy)
file(RELATIVE_PATH BIN_TO_LIB ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_LIBDIR})
set_target_properties(bergy_cli PROPERTIES
  OUTPUT_NAME bergy BUILD_RPATH_USE_ORIGIN ON INSTALL_RPATH "$ORIGIN/${BIN_TO_LIB}")

include(cmake/install.cmake)
add_subdirectory(python)

if(BERGY_TESTS)
  enable_testing()
  add_subdirectory(tests)
  add_subdirectory(examples)
  add_subdirectory(fuzz)
endif()
