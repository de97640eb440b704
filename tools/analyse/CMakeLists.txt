# A program of its own, so that the command needs neither MPI nor SuperLU_DIST to start.
if(ACCSPLIT_HAS_ANALYSIS)
  add_executable(accsplit_analyse main.c matrix.c)
  set_target_properties(accsplit_analyse PROPERTIES OUTPUT_NAME accsplit-analyse ENABLE_EXPORTS ON)
  target_link_libraries(accsplit_analyse PRIVATE accsplit_formats accsplit_dependency::superlu
                        accsplit_dependency::cholmod MPI::MPI_C)
  accsplit_private(accsplit_analyse)
endif()
