add_library(accsplit_formats STATIC analysis.c message.c text_file.c trace.c units.c upstream.c)
target_link_libraries(accsplit_formats PUBLIC accsplit_core)
if(ACCSPLIT_HAS_COMMAND)
  target_sources(accsplit_formats PRIVATE csv_table.c sample_csv.c)
  target_link_libraries(accsplit_formats PUBLIC accsplit_dependency::csv)
endif()

# Apart from the rest, so that only a program that reads matrices needs their libraries.
if(ACCSPLIT_HAS_MATRICES)
  add_library(accsplit_matrix_formats STATIC matrix/entries.c matrix/fortran.c matrix/matrix.c
              matrix/matrix_market.c matrix/rutherford_boeing.c matrix/unpack.c)
  target_link_libraries(accsplit_matrix_formats PUBLIC accsplit_formats accsplit_dependency::cholmod
                        PRIVATE accsplit_dependency::archive accsplit_dependency::magic)
endif()
