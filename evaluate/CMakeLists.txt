file(GLOB sources CONFIGURE_DEPENDS */*.c)
add_library(accsplit_evaluate STATIC ${sources})
target_link_libraries(accsplit_evaluate PUBLIC accsplit_calibrate)
