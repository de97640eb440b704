accsplit_find_library(umfpack umfpack.h umfpack PATH_SUFFIXES suitesparse)
if(NOT TARGET accsplit_umfpack OR NOT umfpack_FOUND)
  return()
endif()

# Adds test.umfpack_NAME, with the definitions in ARGN.
function(umfpack_program name)
  add_executable(test.umfpack_${name} cases.c systems.c)
  target_compile_definitions(test.umfpack_${name} PRIVATE ${ARGN})
  target_link_libraries(test.umfpack_${name} PRIVATE $<$<STREQUAL:${name},linked>:accsplit_umfpack>
    accsplit_dependency::umfpack m Threads::Threads ${CMAKE_DL_LIBS})
endfunction()

# Adds adapters.umfpack.NAME, which runs SCRIPT_test.sh with ARGN.
function(umfpack_test name script)
  accsplit_add_test(adapters.umfpack.${name} bash "${CMAKE_CURRENT_SOURCE_DIR}/${script}_test.sh" ${ARGN})
  set_property(TEST adapters.umfpack.${name} APPEND PROPERTY ENVIRONMENT CC=${CMAKE_C_COMPILER}
    FAILING_MALLOC=${CMAKE_LIBRARY_OUTPUT_DIRECTORY}/libtest.failing_malloc.so)
endfunction()

umfpack_program(linked IS_COMPLEX)
umfpack_test(linked linked answers hard left rare)
umfpack_test(threads linked answers threads)
accsplit_threads_test(adapters.umfpack.threads test.umfpack_linked)

# The rest load our libraries into programs that are built without a sanitizer.
if(ACCSPLIT_SANITIZE)
  return()
endif()
umfpack_program(di)
umfpack_program(dl IS_WIDE)
umfpack_program(zi IS_COMPLEX)
umfpack_program(zl IS_COMPLEX IS_WIDE)

add_executable(test.umfpack_convection "${PROJECT_SOURCE_DIR}/examples/umfpack_convection.c")
target_link_libraries(test.umfpack_convection PRIVATE accsplit_dependency::umfpack m)

add_executable(test.umfpack_timer timer.c)
target_link_libraries(test.umfpack_timer PRIVATE accsplit_dependency::umfpack m ${CMAKE_DL_LIBS})
accsplit_find_library(mumps dmumps_c.h dmumps_seq)
if(mumps_FOUND)
  target_compile_definitions(test.umfpack_timer PRIVATE HAS_MUMPS)
  target_link_libraries(test.umfpack_timer PRIVATE accsplit_dependency::mumps)
endif()

umfpack_test(pool debian pool:1)
umfpack_test(cuda debian cuda:0)
set_tests_properties(adapters.umfpack.cuda PROPERTIES LABELS gpu)
foreach(name choices conda freefem octave)
  umfpack_test(${name} ${name})
endforeach()
