add_library(accsplit_test_problem STATIC problem.c)
target_link_libraries(accsplit_test_problem PUBLIC accsplit_executor accsplit_test_support)

accsplit_test_program(test.exec.property property_test.c accsplit_test_problem)
foreach(device none pool:1 pool:3 cuda:0)
  string(REPLACE ":" "" name ${device})
  accsplit_add_test(exec.property.${name} test.exec.property ${device})
endforeach()
set_tests_properties(exec.property.cuda0 PROPERTIES LABELS gpu)
set_tests_properties(exec.property.pool3 PROPERTIES LABELS threads)

if(ACCSPLIT_HAS_CUDA)
  accsplit_test_program(test.exec.property.double property_test.c accsplit_test_problem
                        accsplit_cuda_double)
  accsplit_add_test(exec.property.double test.exec.property.double cuda:0)
  set_property(TEST exec.property.double APPEND PROPERTY ENVIRONMENT ACCSPLIT_TEST_NEEDS_GPU=1)
endif()

accsplit_add_subdirectories()
