file(GLOB sources CONFIGURE_DEPENDS cli/*.c commands/*.c node/*.c)
add_library(accsplit_tools STATIC ${sources})
target_link_libraries(accsplit_tools PUBLIC accsplit_calibrate accsplit_dependency::hwloc BLAS::BLAS)

add_executable(accsplit_command main.c)
set_target_properties(accsplit_command PROPERTIES OUTPUT_NAME accsplit EXPORT_NAME command)
target_link_libraries(accsplit_command PRIVATE accsplit_tools)
install(TARGETS accsplit_command EXPORT accsplit)

# The benchmarks call the shared libraries, as a solver would. They are not installed.
file(GLOB sources CONFIGURE_DEPENDS bench/*.c)
add_executable(accsplit_bench ${sources})
set_target_properties(accsplit_bench PROPERTIES OUTPUT_NAME accsplit-bench)
target_link_libraries(accsplit_bench PRIVATE accsplit_superlu accsplit_tools)
