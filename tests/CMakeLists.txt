pkg_check_modules(CMOCKA REQUIRED IMPORTED_TARGET cmocka)

file(GLOB SUPPORT_SOURCES CONFIGURE_DEPENDS support/*.c table/model/*.c)
add_library(test_support STATIC ${SUPPORT_SOURCES})
target_include_directories(test_support PUBLIC .)
target_link_libraries(test_support PUBLIC bergy_core PkgConfig::CMOCKA)
target_compile_definitions(test_support PRIVATE
  TEST_CORPUS_DIR="${PROJECT_SOURCE_DIR}/../shared/corpus" TEST_SOURCE_DIR="${CMAKE_CURRENT_SOURCE_DIR}")

# tests/<folder>/test_<name>.c becomes the program <folder>_<name>, run on both sets of kernels
# unless it is a search for faults.
file(GLOB_RECURSE TEST_SOURCES CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} test_*.c)
foreach(source ${TEST_SOURCES})
  string(REGEX REPLACE "test_([^/]*)\\.c$" "\\1" name ${source})
  string(REPLACE "/" "_" name ${name})
  add_executable(${name} ${source})
  target_link_libraries(${name} PRIVATE test_support)
  if(name STREQUAL "faults_every_failure")
    add_test(NAME ${name}.even COMMAND ${name} --even)
    add_test(NAME ${name}.odd COMMAND ${name} --odd)
  else()
    add_test(NAME ${name} COMMAND ${name})
  endif()
  if(NOT name MATCHES "^faults_")
    add_test(NAME ${name}.scalar COMMAND ${name})
    set_tests_properties(${name}.scalar PROPERTIES ENVIRONMENT BERGY_SIMD=scalar)
  endif()
endforeach()
