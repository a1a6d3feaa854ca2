# The extension qdp._native.
find_package(Python 3.11 REQUIRED COMPONENTS Interpreter Development.Module)

set(package ${CMAKE_CURRENT_BINARY_DIR}/qdp)
file(GLOB native CONFIGURE_DEPENDS native/*.c)
add_library(qdp_python MODULE ${native})
if(Python_SOABI MATCHES "^cpython-[0-9]+t") # free-threaded, which lacks the limited API
  set(abi ${Python_SOABI})
else()
  set(abi abi3)
  target_compile_definitions(qdp_python PRIVATE Py_LIMITED_API=0x030B0000)
endif()
target_include_directories(qdp_python PRIVATE ${PROJECT_SOURCE_DIR}/src) # for bindings/ alone
target_link_libraries(qdp_python PRIVATE qdp_static Python::Module)
target_link_options(qdp_python PRIVATE LINKER:--exclude-libs,ALL)
set_target_properties(qdp_python PROPERTIES OUTPUT_NAME _native PREFIX "" SUFFIX .${abi}.so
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
  # An RPATH, since a RUNPATH would hide Python's own, by which the codecs of a conda environment are found.
  target_link_libraries(qdp_static PUBLIC qdp_kernels)
  target_link_options(qdp_static INTERFACE LINKER:--disable-new-dtags)
  set_target_properties(qdp_python qdp_cli PROPERTIES INSTALL_RPATH $ORIGIN)
  install(TARGETS qdp_python qdp_cli qdp_kernels DESTINATION qdp COMPONENT wheel)
  install(FILES ${PROJECT_SOURCE_DIR}/scripts/_qdp_command.py DESTINATION . COMPONENT wheel)
endif()
