# The host code stands apart from the kernels, so that the tests can link it with a double.
file(GLOB sources CONFIGURE_DEPENDS *.c)
add_library(accsplit_cuda_host OBJECT ${sources})
target_include_directories(accsplit_cuda_host SYSTEM PUBLIC ${CUDAToolkit_INCLUDE_DIRS}
                           ${NVTX_INCLUDE_DIR})

file(GLOB kernels CONFIGURE_DEPENDS *.cu)
add_library(accsplit_cuda MODULE ${kernels})
set_target_properties(accsplit_cuda PROPERTIES CUDA_RUNTIME_LIBRARY Shared CUDA_STANDARD 17
                      CUDA_VISIBILITY_PRESET hidden BUILD_WITH_INSTALL_RPATH ON)
target_compile_options(accsplit_cuda PRIVATE -Xcompiler=-Wall,-Wextra
                       $<$<BOOL:${ACCSPLIT_WERROR}>:-Werror=all-warnings>)
accsplit_embed(accsplit_cuda accsplit_cuda_host accsplit_device CUDA::cudart CUDA::cublas
               ${CMAKE_DL_LIBS})
accsplit_private(accsplit_cuda)

# CMake leaves the toolkit's folders out of a run path, because the CUDA compiler searches them. The
# loader does not, when the toolkit comes from an environment module or Spack.
foreach(library IN ITEMS "${CUDA_cudart_LIBRARY}" "${CUDA_cublas_LIBRARY}" "${CUDA_cusolver_LIBRARY}")
  cmake_path(GET library PARENT_PATH folder)
  set_property(TARGET accsplit_cuda APPEND PROPERTY INSTALL_RPATH "${folder}")
endforeach()
