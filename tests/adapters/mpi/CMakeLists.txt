# Open MPI itself leaks.
if(ACCSPLIT_HAS_MPI AND MPIEXEC_EXECUTABLE AND NOT ACCSPLIT_SANITIZE)
  add_executable(test.mpi_rank mpi_rank.c)
  target_link_libraries(test.mpi_rank PRIVATE accsplit_mpi MPI::MPI_C)
  accsplit_add_test(adapters.mpi bash "${CMAKE_CURRENT_SOURCE_DIR}/mpi_test.sh" "${MPIEXEC_EXECUTABLE}")
endif()
