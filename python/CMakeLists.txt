# The Python package. A wheel build (SKBUILD) installs it; any other build leaves it importable in
# <build>/python, if Python's headers are there.
if(SKBUILD)
  find_package(Python 3.11 REQUIRED COMPONENTS Interpreter Development.Module)
else()
  find_package(Python 3.11 COMPONENTS Interpreter Development.Module)
endif()
if(NOT Python_Development.Module_FOUND)
  return()
endif()

set(PACKAGE_DIR ${CMAKE_CURRENT_BINARY_DIR}/bergy)
file(GLOB MODULE_SOURCES CONFIGURE_DEPENDS native/*.c)
add_library(bergy_python MODULE ${MODULE_SOURCES})
target_compile_definitions(bergy_python PRIVATE Py_LIMITED_API=0x030B0000)
target_link_libraries(bergy_python PRIVATE bergy Python::Module)
set_target_properties(bergy_python PROPERTIES
  PREFIX "" OUTPUT_NAME _core SUFFIX .abi3.so LIBRARY_OUTPUT_DIRECTORY ${PACKAGE_DIR}
  BUILD_RPATH_USE_ORIGIN ON INSTALL_RPATH "${ORIGIN}")

if(NOT SKBUILD)
  # Links, so that an edit to the Python source needs no build.
  file(MAKE_DIRECTORY ${PACKAGE_DIR})
  file(GLOB ENTRIES CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR}/bergy bergy/*)
  list(REMOVE_ITEM ENTRIES __pycache__)
  foreach(ENTRY ${ENTRIES})
    file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR}/bergy/${ENTRY} ${PACKAGE_DIR}/${ENTRY} SYMBOLIC)
  endforeach()
  return()
endif()

# A wheel holds no links, so the library goes under one name.
set_property(TARGET bergy PROPERTY VERSION)
set_property(TARGET bergy PROPERTY SOVERSION)
install(TARGETS bergy bergy_python LIBRARY DESTINATION bergy COMPONENT python)
