# It needs the solver's headers, but links neither that solver nor MPI.
if(ACCSPLIT_HAS_SUPERLU3D)
  accsplit_preloaded_front(superlu entry.c)
  accsplit_linked_front(accsplit_superlu3d
    "Splits the updates of an unmodified SuperLU_DIST's 3-D driver" entry.c)

  file(GLOB sources CONFIGURE_DEPENDS *.c ../superlu/settings.c)
  list(FILTER sources EXCLUDE REGEX "/entry\\.c$")
  accsplit_adapter_part(superlu ${sources})
  target_include_directories(accsplit_part_superlu SYSTEM PRIVATE
    "${superlu_INCLUDE_DIR}" ${MPI_C_INCLUDE_DIRS})
endif()
