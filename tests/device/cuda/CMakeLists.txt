file(GLOB sources CONFIGURE_DEPENDS double_*)
add_library(accsplit_cuda_double STATIC ${sources})
target_link_libraries(accsplit_cuda_double PUBLIC accsplit_cuda_host accsplit_tools)
accsplit_test(failure_test.c accsplit_cuda_double)
