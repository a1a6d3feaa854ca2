file(GLOB command_sources CONFIGURE_DEPENDS *.c)
add_executable(qdp_cli ${command_sources})
set_target_properties(qdp_cli PROPERTIES OUTPUT_NAME qdp RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
target_link_libraries(qdp_cli PRIVATE qdp_static)
