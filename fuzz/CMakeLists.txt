# Each fuzz_*.c is one libFuzzer target.
file(GLOB targets CONFIGURE_DEPENDS fuzz_*.c)
foreach(source IN LISTS targets)
  get_filename_component(name ${source} NAME_WE)
  add_executable(${name} ${source} harness.c)
  target_include_directories(${name} PRIVATE ${PROJECT_SOURCE_DIR}/src)
  target_link_libraries(${name} PRIVATE qdp_static)
  target_link_options(${name} PRIVATE -fsanitize=fuzzer)
endforeach()

# No target runs the vector loops, which would take a quarter of this build's time.
file(GLOB loops ${PROJECT_SOURCE_DIR}/src/backends/cpu/loops/*.c)
set_source_files_properties(${loops} TARGET_DIRECTORY qdp_objects PROPERTIES COMPILE_OPTIONS "-O0;-fno-sanitize=all")
