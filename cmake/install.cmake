# What `make install` lays down. No file records the prefix, so the tree can be moved.
include(CMakePackageConfigHelpers)

install(TARGETS bergy EXPORT bergy)
install(TARGETS bergy_cli)
install(DIRECTORY include/bergy TYPE INCLUDE)

# The command prints its own manual page and completions.
if(NOT CMAKE_CROSSCOMPILING AND NOT SKBUILD)
  add_custom_command(TARGET bergy_cli POST_BUILD VERBATIM
    COMMAND bergy_cli man > bergy.1
    COMMAND bergy_cli completions bash > bergy.bash
    COMMAND bergy_cli completions zsh > _bergy
    COMMAND bergy_cli completions fish > bergy.fish)
  set(SHARED ${CMAKE_INSTALL_DATAROOTDIR})
  install(FILES ${PROJECT_BINARY_DIR}/bergy.1 DESTINATION ${CMAKE_INSTALL_MANDIR}/man1)
  install(FILES ${PROJECT_BINARY_DIR}/bergy.bash RENAME bergy
    DESTINATION ${SHARED}/bash-completion/completions)
  install(FILES ${PROJECT_BINARY_DIR}/_bergy DESTINATION ${SHARED}/zsh/site-functions)
  install(FILES ${PROJECT_BINARY_DIR}/bergy.fish DESTINATION ${SHARED}/fish/vendor_completions.d)
endif()

set(PACKAGE_FOLDER ${CMAKE_INSTALL_LIBDIR}/cmake/bergy)
install(EXPORT bergy NAMESPACE bergy:: FILE bergyConfig.cmake DESTINATION ${PACKAGE_FOLDER})
write_basic_package_version_file(bergyConfigVersion.cmake COMPATIBILITY AnyNewerVersion)
install(FILES ${PROJECT_BINARY_DIR}/bergyConfigVersion.cmake DESTINATION ${PACKAGE_FOLDER})

file(RELATIVE_PATH PC_TO_PREFIX ${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig ${CMAKE_INSTALL_PREFIX})
file(RELATIVE_PATH PREFIX_TO_LIB ${CMAKE_INSTALL_PREFIX} ${CMAKE_INSTALL_FULL_LIBDIR})
file(RELATIVE_PATH PREFIX_TO_INCLUDE ${CMAKE_INSTALL_PREFIX} ${CMAKE_INSTALL_FULL_INCLUDEDIR})
configure_file(cmake/bergy.pc.in bergy.pc @ONLY)
install(FILES ${PROJECT_BINARY_DIR}/bergy.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)

# `make deb` packs the same files. The libraries that are loaded on first use cannot be detected.
set(CPACK_GENERATOR DEB)
set(CPACK_STRIP_FILES ON)
set(CPACK_PACKAGE_CONTACT "The bergy project")
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION database)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_GENERATE_SHLIBS ON)
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS "libcurl4, libssl3, ca-certificates, libgeos-c1v5, libzip4, libmicrohttpd12")
set(CPACK_DEBIAN_PACKAGE_SUGGESTS "libpq5, libmariadb3, libodbc2")
set(CPACK_DEBIAN_PACKAGE_DESCRIPTION
  "The command, library and headers that read, write and maintain Iceberg tables.")
include(CPack)
