# Programs of their own, so that the command starts without SuiteSparse, SuperLU_DIST or MPI.
if(ACCSPLIT_HAS_MATRICES)
  add_executable(accsplit_analyse main.c structure.c)
  set_target_properties(accsplit_analyse PROPERTIES OUTPUT_NAME accsplit-analyse)
  target_link_libraries(accsplit_analyse PRIVATE accsplit_matrix_formats accsplit_dependency::btf)
  accsplit_private(accsplit_analyse)
endif()

if(ACCSPLIT_HAS_ANALYSIS)
  add_executable(accsplit_analyse_lu superlu.c)
  set_target_properties(accsplit_analyse_lu PROPERTIES OUTPUT_NAME accsplit-analyse-lu ENABLE_EXPORTS ON)
  target_link_libraries(accsplit_analyse_lu PRIVATE accsplit_formats accsplit_dependency::superlu
                        MPI::MPI_C)
  accsplit_private(accsplit_analyse_lu)
endif()
