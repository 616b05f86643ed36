# The command in a wheel: a library in the package, and a launcher among the environment's scripts.
# Other builds compile the two only so that the linters see them.
if(NOT SKBUILD AND NOT BERGY_TESTS)
  return()
endif()

add_library(bergy_command MODULE tools/wheel/command.c)
target_link_libraries(bergy_command PRIVATE bergy_commands)
# With the version in its name, a launcher cannot take another Python's other release.
set_target_properties(bergy_command PROPERTIES
  OUTPUT_NAME bergy-command-${PROJECT_VERSION} INSTALL_RPATH "${ORIGIN}")

add_executable(bergy_launcher tools/wheel/launcher.c src/os/library.c src/os/process.c)
target_include_directories(bergy_launcher PRIVATE src)
target_compile_definitions(bergy_launcher PRIVATE COMMAND_FILE="$<TARGET_FILE_NAME:bergy_command>")
target_link_libraries(bergy_launcher PRIVATE Threads::Threads ${CMAKE_DL_LIBS})
set_target_properties(bergy_launcher PROPERTIES OUTPUT_NAME bergy RUNTIME_OUTPUT_DIRECTORY launcher)

if(SKBUILD)
  install(TARGETS bergy_command LIBRARY DESTINATION bergy COMPONENT python)
  install(TARGETS bergy_launcher RUNTIME DESTINATION ${SKBUILD_SCRIPTS_DIR} COMPONENT python)
endif()
