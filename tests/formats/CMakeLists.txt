accsplit_test(readers_test.c)
if(ACCSPLIT_HAS_MATRICES)
  accsplit_test(boeing_test.c accsplit_matrix_formats)
endif()
