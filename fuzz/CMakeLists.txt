file(GLOB TARGET_SOURCES CONFIGURE_DEPENDS targets/*.c)
add_library(fuzz_targets OBJECT fuzz.c sample.c world.c ${TARGET_SOURCES})
target_include_directories(fuzz_targets PUBLIC .)
target_link_libraries(fuzz_targets PUBLIC test_support)
# See world.h.
foreach(function getrandom bg_transfer bg_socket_connect bg_socket_read bg_socket_write
    bg_crc32_matches bg_avro_seal_of)
  target_link_options(fuzz_targets INTERFACE LINKER:--wrap=${function})
endforeach()

add_executable(fuzz_replay replay.c)
target_link_libraries(fuzz_replay PRIVATE fuzz_targets)
target_compile_definitions(fuzz_replay PRIVATE
  FUZZ_FINDINGS_DIR="${CMAKE_CURRENT_SOURCE_DIR}/findings")
add_test(NAME fuzz_replay COMMAND fuzz_replay)

if(BERGY_FUZZ)
  add_executable(fuzzer libfuzzer.c)
  target_link_libraries(fuzzer PRIVATE fuzz_targets)
  target_link_options(fuzzer PRIVATE -fsanitize=fuzzer)
endif()
