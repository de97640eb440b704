file(GLOB sources CONFIGURE_DEPENDS *.c host/*.c pool/*.c)
add_library(accsplit_device STATIC ${sources})
target_link_libraries(accsplit_device PUBLIC accsplit_core Threads::Threads
                      ${CMAKE_DL_LIBS})
# Maps are derived by counting bits, which every x86-64 CPU since 2008 does in one instruction.
if(CMAKE_SYSTEM_PROCESSOR STREQUAL "x86_64")
  target_compile_options(accsplit_device PRIVATE -mpopcnt)
endif()
# No choice depends on the last bit of these loops' results.
set_source_files_properties(host/fused_update.c host/narrow_trsm.c host/substitution.c
                            PROPERTIES COMPILE_OPTIONS -ffp-contract=fast)

if(ACCSPLIT_HAS_COMMAND)
  add_library(accsplit_system_blas MODULE system_blas/routines.c)
  target_link_libraries(accsplit_system_blas PRIVATE BLAS::BLAS)
  accsplit_private(accsplit_system_blas)
  add_dependencies(accsplit_device accsplit_system_blas)
endif()

if(ACCSPLIT_HAS_CUDA)
  add_subdirectory(cuda)
endif()
