# Real solvers, which are built without a sanitizer, with our libraries loaded into them.
if(ACCSPLIT_SANITIZE OR NOT ACCSPLIT_HAS_SHIM)
  return()
endif()
# The moved installation that tests/adapters makes.
set(accsplit_installed "${PROJECT_BINARY_DIR}/installed")

accsplit_find_library(mumps dmumps_c.h dmumps_seq)
if(ACCSPLIT_HAS_ANALYSIS AND mumps_FOUND)
  add_executable(test.mumps_poisson mumps_poisson.c)
  target_link_libraries(test.mumps_poisson PRIVATE accsplit_dependency::mumps m)
  add_executable(test.superlu_poisson superlu_poisson.c)
  target_link_libraries(test.superlu_poisson PRIVATE accsplit_dependency::superlu MPI::MPI_C m)
  add_executable(test.superlu_live superlu_poisson.c live.c)
  target_compile_definitions(test.superlu_live PRIVATE LIVE)
  set_target_properties(test.superlu_live PROPERTIES ENABLE_EXPORTS ON)
  target_link_libraries(test.superlu_live PRIVATE accsplit_superlu accsplit
                        accsplit_dependency::superlu MPI::MPI_C m)
  accsplit_test(poisson_test.sh)
  set_tests_properties(solvers.poisson PROPERTIES RUN_SERIAL ON)
endif()
