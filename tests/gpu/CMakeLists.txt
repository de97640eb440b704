# scripts/gpu-checks.sh, with the CUDA double in the place of the bundle's CUDA module.
if(NOT ACCSPLIT_HAS_CUDA OR ACCSPLIT_SANITIZE)
  return()
endif()
add_library(test.cuda_double MODULE $<TARGET_OBJECTS:accsplit_cuda_host>)
target_link_libraries(test.cuda_double PRIVATE accsplit_cuda_double)
# The double finds the kernels' constants between two symbols that only a program is given.
target_link_options(test.cuda_double PRIVATE "LINKER:--defsym=__executable_start=ADDR(.text)"
                    "LINKER:--defsym=__data_start=ADDR(.data)")
add_library(test.cuda_double_front MODULE double_front.c)
target_link_libraries(test.cuda_double_front PRIVATE ${CMAKE_DL_LIBS})

accsplit_test(stages_test.sh)
accsplit_test(on_double_test.sh)
# The double runs a kernel one thread at a time, so scripts/test.sh leaves this to scripts/checks.sh.
set_tests_properties(gpu.on_double PROPERTIES LABELS long TIMEOUT 1800)
