if(ACCSPLIT_HAS_ORDERINGS)
  add_library(accsplit_test_patterns STATIC patterns.c)
  target_link_libraries(accsplit_test_patterns PUBLIC accsplit_executor accsplit_test_support)

  accsplit_test(structure_test.c accsplit_test_patterns)
  accsplit_test(choice_test.c accsplit_test_patterns)
  accsplit_test(guest_test.c accsplit_test_patterns accsplit_dependency::metis)
  target_link_options(test.analysis.guest PRIVATE
                      LINKER:--wrap=malloc,--wrap=calloc,--wrap=reallocarray)
  accsplit_threads_test(analysis.guest test.analysis.guest)
endif()
