# A build that carries its libraries. Those that every run needs are linked into libbergy. Those
# that are loaded on first use become files beside it, which src/os/library.c lists.
enable_language(CXX)
target_compile_definitions(bergy_core PRIVATE BG_CARRIES_LIBRARIES)

# Snappy and GEOS are C++, and an old system's runtime is too old for them.
set(SELF_CONTAINED -static-libstdc++ -static-libgcc LINKER:--gc-sections,-z,defs,-z,relro,-z,now)
target_link_libraries(PkgConfig::DEPS INTERFACE ${BERGY_CARRY}/lib/libbrotlicommon.a)
set_property(TARGET bergy PROPERTY LINKER_LANGUAGE CXX)
target_link_libraries(bergy_core INTERFACE stdc++)

# Exports these patterns alone, and binds to its own code whatever else the process has loaded.
function(export_only target)
  list(JOIN ARGN "; " patterns)
  file(CONFIGURE OUTPUT ${target}.map CONTENT "{ global: ${patterns}; local: *; };\n")
  target_link_options(${target} PRIVATE ${SELF_CONTAINED}
    -Wl,-Bsymbolic,--version-script=${CMAKE_CURRENT_BINARY_DIR}/${target}.map)
endfunction()
export_only(bergy bergy_*)

# carry(NAME EXPORTS pattern... WHOLE archive... NEEDS archive...) makes libbergy-NAME.so.
function(carry name)
  cmake_parse_arguments(PARSE_ARGV 1 "" "" "" "EXPORTS;WHOLE;NEEDS")
  list(TRANSFORM _WHOLE REPLACE ".+" "${BERGY_CARRY}/lib/lib\\0.a")
  list(TRANSFORM _NEEDS REPLACE ".+" "${BERGY_CARRY}/lib/lib\\0.a")
  file(CONFIGURE OUTPUT empty.cpp CONTENT "")
  add_library(bergy-${name} MODULE ${CMAKE_CURRENT_BINARY_DIR}/empty.cpp)
  target_link_libraries(bergy-${name} PRIVATE -Wl,--whole-archive ${_WHOLE} -Wl,--no-whole-archive
    ${_NEEDS} Threads::Threads m ${CMAKE_DL_LIBS})
  set_target_properties(bergy-${name} PROPERTIES
    COMPILE_OPTIONS "" LIBRARY_OUTPUT_DIRECTORY $<IF:$<BOOL:${BERGY_TESTS}>,tests,.>)
  export_only(bergy-${name} ${_EXPORTS})
  install(TARGETS bergy-${name} LIBRARY DESTINATION bergy COMPONENT python)
endfunction()

# GEOS and libmicrohttpd are under the LGPL. Their files hold no code of ours, and can be replaced.
carry(zip EXPORTS zip_* WHOLE zip NEEDS bz2 z)
# `make musl` does without the rest, which take long to build.
if(NOT BERGY_TESTS)
  carry(geos EXPORTS GEOS* WHOLE geos_c NEEDS geos)
  carry(clients EXPORTS curl_* PQ* BIO_* ERR_* EVP_* HMAC PEM_read_bio_PrivateKey
    WHOLE curl pq crypto NEEDS pgcommon_shlib pgport_shlib ssl)
  carry(microhttpd EXPORTS MHD_* WHOLE microhttpd NEEDS gnutls hogweed nettle gmp)
endif()

if(SKBUILD)
  install(DIRECTORY ${BERGY_CARRY}/licenses DESTINATION ${SKBUILD_METADATA_DIR} COMPONENT python)
endif()
