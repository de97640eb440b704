# Builds the adapter for the solver whose headers are in the folders ARGN. It links neither that
# solver nor MPI, since `accsplit run` loads it into every process of a command.
function(accsplit_add_superlu3d target)
  set(here "${CMAKE_CURRENT_FUNCTION_LIST_DIR}")
  file(GLOB sources CONFIGURE_DEPENDS "${here}/*.c")
  add_library(${target} SHARED ${sources} "${here}/../superlu/settings.c")
  target_include_directories(${target} SYSTEM PRIVATE ${ARGN})
  accsplit_embed(${target} accsplit accsplit_exec accsplit_run_client)
  target_link_options(${target} PRIVATE LINKER:--no-undefined)
endfunction()

if(ACCSPLIT_HAS_SUPERLU3D)
  accsplit_add_superlu3d(accsplit_superlu3d "${superlu_INCLUDE_DIR}" ${MPI_C_INCLUDE_DIRS})
  accsplit_public(accsplit_superlu3d "Splits the updates of an unmodified SuperLU_DIST's 3-D driver")
  add_dependencies(accsplit_runtime accsplit_superlu3d)
endif()
