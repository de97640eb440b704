file(GLOB sources CONFIGURE_DEPENDS backends/*.c backends/host/*.c backends/pool/*.c)
add_library(accsplit_backends STATIC ${sources})
target_link_libraries(accsplit_backends PUBLIC accsplit_core OpenMP::OpenMP_C Threads::Threads
                      ${CMAKE_DL_LIBS})

file(GLOB sources CONFIGURE_DEPENDS *.c rig/*.c)
add_library(accsplit_calibrate STATIC ${sources})
target_link_libraries(accsplit_calibrate PUBLIC accsplit_backends accsplit_formats)

if(ACCSPLIT_HAS_CUDA)
  add_subdirectory(backends/cuda)
endif()
