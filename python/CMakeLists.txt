# The extension qdp._native, built against CPython's limited API.
find_package(Python 3.11 REQUIRED COMPONENTS Interpreter Development.Module)

set(package ${CMAKE_CURRENT_BINARY_DIR}/qdp)
file(GLOB native CONFIGURE_DEPENDS native/*.c)
add_library(qdp_python MODULE ${native})
target_compile_definitions(qdp_python PRIVATE Py_LIMITED_API=0x030B0000)
target_include_directories(qdp_python PRIVATE ${PROJECT_SOURCE_DIR}/src) # for bindings/ alone
target_link_libraries(qdp_python PRIVATE qdp_static Python::Module)
target_link_options(qdp_python PRIVATE LINKER:--exclude-libs,ALL)
set_target_properties(qdp_python PROPERTIES OUTPUT_NAME _native PREFIX "" SUFFIX .abi3.so
                                            LIBRARY_OUTPUT_DIRECTORY ${package})

# Links to the sources make the build folder an importable package.
file(MAKE_DIRECTORY ${package})
# The patterns take every module and subpackage, and leave out __pycache__.
file(GLOB modules CONFIGURE_DEPENDS qdp/__init__.py qdp/[a-z]* qdp/_[a-z]*)
foreach(module IN LISTS modules)
  get_filename_component(name ${module} NAME)
  if(NOT EXISTS ${package}/${name}) # a running test may be importing it
    file(CREATE_LINK ${module} ${package}/${name} SYMBOLIC)
  endif()
endforeach()

# PennyLane finds its device by an entry point, so the build folder gets that of pyproject.toml.
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/pyproject.toml)
file(STRINGS ${PROJECT_SOURCE_DIR}/pyproject.toml entry_point REGEX "^\"qdp.qubit\" = ")
string(REPLACE "\"" "" entry_point "${entry_point}")
file(WRITE ${package}.dist-info/entry_points.txt "[pennylane.plugins]\n${entry_point}\n")
file(WRITE ${package}.dist-info/METADATA "Metadata-Version: 2.1\nName: qdp\nVersion: ${PROJECT_VERSION}\n")

if(SKBUILD)
  install(TARGETS qdp_python LIBRARY DESTINATION qdp COMPONENT wheel)
  install(PROGRAMS $<TARGET_FILE:qdp_cli> DESTINATION ${SKBUILD_SCRIPTS_DIR} COMPONENT wheel)
endif()
