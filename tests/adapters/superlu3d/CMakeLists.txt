# Real solvers, which are built without a sanitizer, with the adapter loaded into them.
if(ACCSPLIT_SANITIZE OR NOT ACCSPLIT_HAS_SUPERLU3D OR NOT ACCSPLIT_HAS_SHIM)
  return()
endif()
set(solver accsplit_dependency::superlu MPI::MPI_C m)
set(headers "${superlu_INCLUDE_DIR}" ${MPI_C_INCLUDE_DIRS})

add_executable(test.superlu3d solve.c)
target_link_libraries(test.superlu3d PRIVATE ${solver})
add_executable(test.superlu3d_linked solve.c)
target_link_libraries(test.superlu3d_linked PRIVATE accsplit_superlu3d ${solver})
add_library(test.superlu3d_hide MODULE hide_diagonal.c)
add_library(test.superlu3d_skip MODULE skip_remaining.c)

foreach(kind WIDE GPU SYMBOLIC)
  add_library(test.other_solver_${kind} SHARED other_solver.c)
  target_compile_definitions(test.other_solver_${kind} PRIVATE ${kind})
  target_compile_options(test.other_solver_${kind} PRIVATE -fsemantic-interposition)
  target_include_directories(test.other_solver_${kind} SYSTEM PUBLIC ${headers})
  add_executable(test.other_caller_${kind} other_caller.c)
  target_link_libraries(test.other_caller_${kind} PRIVATE test.other_solver_${kind})
endforeach()
target_link_options(test.other_solver_SYMBOLIC PRIVATE LINKER:-Bsymbolic-functions)

foreach(name answers settings aside)
  accsplit_test(${name}_test.sh)
endforeach()

if(ACCSPLIT_HAS_CUDA)
  add_executable(test.superlu3d_double solve.c double_settings.c)
  target_link_libraries(test.superlu3d_double PRIVATE accsplit_cuda_double ${solver})
  accsplit_test(gpu_double_test.sh)
endif()

# The same answers from conda-forge's solver, with an adapter that is compiled for it.
set(ACCSPLIT_CONDA_SUPERLU "$ENV{ACCSPLIT_CONDA_SUPERLU}" CACHE PATH
    "A conda environment with superlu_dist, to test the adapter with")
mark_as_advanced(ACCSPLIT_CONDA_SUPERLU)
set(conda "$ENV{ACCSPLIT_CONDA_SUPERLU}")
if(NOT conda)
  set(conda "${ACCSPLIT_CONDA_SUPERLU}")
endif()
if(conda)
  set(headers "${conda}/include/superlu-dist" "${conda}/include")
  accsplit_add_superlu3d(test.superlu3d_adapter_conda ${headers})
  set_target_properties(test.superlu3d_adapter_conda PROPERTIES
    OUTPUT_NAME accsplit_superlu3d SOVERSION 0 LIBRARY_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/conda")
  add_executable(test.superlu3d_conda solve.c)
  target_include_directories(test.superlu3d_conda SYSTEM PRIVATE ${headers})
  target_link_libraries(test.superlu3d_conda PRIVATE "${conda}/lib/libsuperlu_dist.so"
                        "${conda}/lib/libmpi.so" m)
endif()
accsplit_add_test(adapters.superlu3d.conda bash "${CMAKE_CURRENT_SOURCE_DIR}/conda_test.sh" "${conda}")
