
if(NOT ACCSPLIT_HAS_SHIM)
  return()
endif()
add_executable(test.gemm_caller gemm_caller.c)
target_link_libraries(test.gemm_caller PRIVATE BLAS::BLAS Threads::Threads)
accsplit_test(threads_test.sh)
accsplit_threads_test(adapters.blas.threads test.gemm_caller)

# The rest load our libraries into programs that are built without a sanitizer.
if(ACCSPLIT_SANITIZE)
  return()
endif()
accsplit_add_test(adapters.blas.run.pool bash "${CMAKE_CURRENT_SOURCE_DIR}/run_test.sh" pool:1)
accsplit_add_test(adapters.blas.run.cuda bash "${CMAKE_CURRENT_SOURCE_DIR}/run_test.sh" cuda:0)
set_tests_properties(adapters.blas.run.cuda PROPERTIES LABELS gpu)
set_tests_properties(adapters.blas.run.pool PROPERTIES RUN_SERIAL ON)
