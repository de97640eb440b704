file(GLOB sources CONFIGURE_DEPENDS *.c host/*.c pool/*.c)
add_library(accsplit_device STATIC ${sources})
target_link_libraries(accsplit_device PUBLIC accsplit_core OpenMP::OpenMP_C Threads::Threads
                      ${CMAKE_DL_LIBS})

if(ACCSPLIT_HAS_CUDA)
  add_subdirectory(cuda)
endif()
