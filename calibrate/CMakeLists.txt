file(GLOB sources CONFIGURE_DEPENDS *.c node/*.c workload/*.c)
add_library(accsplit_calibrate STATIC ${sources})
target_link_libraries(accsplit_calibrate PUBLIC accsplit_executor accsplit_formats
                      accsplit_dependency::hwloc)
