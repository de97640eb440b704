file(GLOB sources CONFIGURE_DEPENDS cli/*.c)
add_library(accsplit_tools STATIC ${sources})
target_link_libraries(accsplit_tools PUBLIC accsplit_evaluate accsplit_membench accsplit_run_owner)

file(GLOB sources CONFIGURE_DEPENDS commands/*.c)
list(TRANSFORM sources REPLACE ".*/(.*)\\.c$" "command_\\1" OUTPUT_VARIABLE names)
list(JOIN names ", " declarations)
list(JOIN names ", &" addresses)
file(CONFIGURE OUTPUT commands.c CONTENT [[
#include "tools/commands/commands.h"
extern const struct command @declarations@;
const struct command *const commands[] = {&@addresses@, NULL};
]])
add_library(accsplit_commands STATIC ${sources} "${CMAKE_CURRENT_BINARY_DIR}/commands.c")
target_link_libraries(accsplit_commands PUBLIC accsplit_tools)

add_executable(accsplit_command main.c)
set_target_properties(accsplit_command PROPERTIES OUTPUT_NAME accsplit EXPORT_NAME command)
target_link_libraries(accsplit_command PRIVATE accsplit_commands)
add_dependencies(accsplit_runtime accsplit_command)
install(TARGETS accsplit_command EXPORT accsplit)

# The benchmarks call the shared libraries, as a solver would. They are not installed.
file(GLOB sources CONFIGURE_DEPENDS bench/*.c)
add_executable(accsplit_bench ${sources})
set_target_properties(accsplit_bench PROPERTIES OUTPUT_NAME accsplit-bench)
target_link_libraries(accsplit_bench PRIVATE accsplit_superlu accsplit_tools)

accsplit_add_subdirectories()
