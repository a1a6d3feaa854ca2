# Compiles each src/backends/cuda/kernels/*.cu to a fatbin and embeds them in qdp_objects.

set(kernel_sources "")
if(QDP_CUDA)
  find_program(QDP_NVCC nvcc HINTS ENV CUDA_HOME ENV CUDA_PATH PATHS /usr/local/cuda PATH_SUFFIXES bin)
  if(QDP_NVCC)
    execute_process(COMMAND ${QDP_NVCC} --version OUTPUT_VARIABLE nvcc_banner)
    string(REGEX MATCH "release ([0-9]+)" nvcc_release "${nvcc_banner}")
    set(cuda_major ${CMAKE_MATCH_1})
  endif()
  if(QDP_NVCC AND cuda_major GREATER_EQUAL 12)
    file(GLOB kernel_sources CONFIGURE_DEPENDS src/backends/cuda/kernels/*.cu)
  elseif(NOT QDP_CUDA STREQUAL "AUTO")
    message(FATAL_ERROR "QDP_CUDA is ON, but nvcc 12 or later was not found")
  endif()
endif()

set(embedded "")
set(rows "")
set(fatbins "")
if(kernel_sources)
  # Machine code for each capability that this nvcc knows, and PTX of the newest for later GPUs.
  execute_process(COMMAND ${QDP_NVCC} --list-gpu-code OUTPUT_VARIABLE known_archs)
  set(gencode "")
  foreach(arch IN LISTS QDP_CUDA_ARCHS)
    if(known_archs MATCHES "sm_${arch}\n")
      list(APPEND gencode -gencode arch=compute_${arch},code=sm_${arch})
      set(newest ${arch})
    endif()
  endforeach()
  if(NOT gencode)
    message(FATAL_ERROR "${QDP_NVCC} knows none of QDP_CUDA_ARCHS (${QDP_CUDA_ARCHS})")
  endif()
  list(APPEND gencode -gencode arch=compute_${newest},code=compute_${newest})
  message(STATUS "GPU kernels: CUDA ${cuda_major}, for ${QDP_CUDA_ARCHS}")

  if(QDP_WERROR)
    set(nvcc_werror -Werror all-warnings)
  endif()
  foreach(source IN LISTS kernel_sources)
    get_filename_component(name ${source} NAME_WE)
    set(fatbin ${PROJECT_BINARY_DIR}/${name}.fatbin)
    add_custom_command(
      OUTPUT ${fatbin}
      COMMAND ${QDP_NVCC} -fatbin -std=c++17 -O3 -Xfatbin -compress-all ${gencode} ${nvcc_werror}
              -I${PROJECT_SOURCE_DIR}/include -I${PROJECT_SOURCE_DIR}/src -MD -MF ${fatbin}.d
              -o ${fatbin} ${source}
      DEPENDS ${source}
      DEPFILE ${fatbin}.d)
    list(APPEND fatbins ${fatbin})
    string(APPEND embedded "EMBED(qdp_fatbin_${name}, \"${fatbin}\");\n")
    string(APPEND rows "    {\"${name}\", qdp_fatbin_${name}},\n")
  endforeach()

  get_filename_component(nvcc_path ${QDP_NVCC} REALPATH)
  get_filename_component(nvcc_folder ${nvcc_path} DIRECTORY)
  find_path(QDP_NVTX_INCLUDE nvtx3/nvToolsExt.h HINTS ${nvcc_folder}/../include)
  if(QDP_NVTX_INCLUDE)
    set_source_files_properties(src/base/trace.c PROPERTIES COMPILE_DEFINITIONS QDP_HAVE_NVTX
                                COMPILE_OPTIONS "-idirafter;${QDP_NVTX_INCLUDE}")
  endif()
else()
  set(cuda_major 0)
  message(STATUS "GPU kernels: none")
endif()

configure_file(cmake/fatbins.c.in fatbins.c @ONLY)
target_sources(qdp_objects PRIVATE ${PROJECT_BINARY_DIR}/fatbins.c)
set_source_files_properties(${PROJECT_BINARY_DIR}/fatbins.c PROPERTIES OBJECT_DEPENDS "${fatbins}")
