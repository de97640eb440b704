# libaccsplit_exec. Its objects are also a private archive, for calibration and the command.
file(GLOB sources CONFIGURE_DEPENDS *.c plan/*.c update/*.c)
add_library(accsplit_exec_objects OBJECT ${sources})
target_link_libraries(accsplit_exec_objects PUBLIC accsplit_device)

add_library(accsplit_executor STATIC)
target_link_libraries(accsplit_executor PUBLIC accsplit_exec_objects)

# It has its own copy of the few parts of libaccsplit that it calls, and so needs no SQLite.
add_library(accsplit_exec SHARED)
accsplit_embed(accsplit_exec accsplit_exec_objects)
target_link_options(accsplit_exec PRIVATE LINKER:-Bsymbolic-functions LINKER:-z,nodelete)
set(accsplit_requires accsplit)
accsplit_public(accsplit_exec "Runs a sparse solver's updates on the host and an accelerator")
target_link_libraries(accsplit_exec INTERFACE $<INSTALL_INTERFACE:accsplit::accsplit>)
add_dependencies(accsplit_runtime accsplit_exec)
