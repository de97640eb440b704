# Only libaccsplit_mpi links MPI. The command reads the launcher's variables instead.
accsplit_feature(MPI "the MPI library" AUTO)
if(ACCSPLIT_HAS_MPI)
  find_package(MPI QUIET COMPONENTS C)
endif()
accsplit_needs(MPI MPI_C_FOUND "no MPI was found; install libopenmpi-dev or set MPI_HOME")
