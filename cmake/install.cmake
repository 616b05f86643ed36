# What `make install` lays down. No file records the prefix, so the tree can be moved.
include(CMakePackageConfigHelpers)

install(TARGETS bergy EXPORT bergy)
install(TARGETS bergy_cli)
install(DIRECTORY include/bergy TYPE INCLUDE)

set(PACKAGE_FOLDER ${CMAKE_INSTALL_LIBDIR}/cmake/bergy)
install(EXPORT bergy NAMESPACE bergy:: FILE bergyConfig.cmake DESTINATION ${PACKAGE_FOLDER})
write_basic_package_version_file(bergyConfigVersion.cmake COMPATIBILITY AnyNewerVersion)
install(FILES ${PROJECT_BINARY_DIR}/bergyConfigVersion.cmake DESTINATION ${PACKAGE_FOLDER})

file(RELATIVE_PATH PC_TO_PREFIX ${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig ${CMAKE_INSTALL_PREFIX})
file(RELATIVE_PATH PREFIX_TO_LIB ${CMAKE_INSTALL_PREFIX} ${CMAKE_INSTALL_FULL_LIBDIR})
file(RELATIVE_PATH PREFIX_TO_INCLUDE ${CMAKE_INSTALL_PREFIX} ${CMAKE_INSTALL_FULL_INCLUDEDIR})
configure_file(cmake/bergy.pc.in bergy.pc @ONLY)
install(FILES ${PROJECT_BINARY_DIR}/bergy.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)
