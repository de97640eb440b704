foreach(path pack_test.c sharing_test.c checkup_test.c merge_test.sh inspect_test.sh site_test.sh
        ranks_test.sh report_test.sh manual_test.sh)
  accsplit_test(${path})
endforeach()

# The stock sqlite3 cannot load a sanitized module, and Open MPI itself leaks.
if(NOT ACCSPLIT_SANITIZE)
  accsplit_test(sql_test.sh)
endif()
accsplit_test(extension_test.c)
add_dependencies(test.cluster.extension accsplit_sqlite)
target_compile_definitions(test.cluster.extension PRIVATE EXTENSION="$<TARGET_FILE:accsplit_sqlite>")

if(ACCSPLIT_HAS_MPI AND MPIEXEC_EXECUTABLE AND NOT ACCSPLIT_SANITIZE)
  add_executable(test.mpi_rank mpi_rank.c)
  target_link_libraries(test.mpi_rank PRIVATE accsplit_mpi MPI::MPI_C)
  accsplit_add_test(cluster.mpi bash "${CMAKE_CURRENT_SOURCE_DIR}/mpi_test.sh" "${MPIEXEC_EXECUTABLE}")
endif()
