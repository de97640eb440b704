accsplit_test(membench_plan_test.c)
accsplit_test(membench_command_test.sh)
accsplit_test(ktimer_test.c accsplit_ktimer)

accsplit_test_program(test.instruments.memory memory_test.c)
accsplit_add_test(instruments.memory.host test.instruments.memory host)
accsplit_add_test(instruments.memory.cuda test.instruments.memory cuda:0)
set_tests_properties(instruments.memory.cuda PROPERTIES LABELS gpu)
if(ACCSPLIT_HAS_CUDA)
  accsplit_test_program(test.instruments.memory.double memory_test.c accsplit_cuda_double)
  target_compile_definitions(test.instruments.memory.double PRIVATE ON_DOUBLE)
  accsplit_add_test(instruments.memory.double test.instruments.memory.double cuda:0)
  set_property(TEST instruments.memory.double APPEND PROPERTY ENVIRONMENT ACCSPLIT_TEST_NEEDS_GPU=1)
endif()
# A thread that spins at a barrier while its partner waits for a core makes tiny passes crawl.
set_property(TEST instruments.memory.host instruments.membench_command APPEND PROPERTY ENVIRONMENT
             OMP_WAIT_POLICY=passive)

if(ACCSPLIT_HAS_KOKKOS)
  add_executable(test.kokkos_program kokkos_program.cpp)
  target_link_libraries(test.kokkos_program PRIVATE accsplit_dependency::kokkos ${CMAKE_DL_LIBS})
  add_dependencies(test.kokkos_program accsplit_ktimer)
  accsplit_add_test(instruments.kokkos bash "${CMAKE_CURRENT_SOURCE_DIR}/kokkos_test.sh"
                    $<TARGET_FILE:accsplit_ktimer>)
endif()
