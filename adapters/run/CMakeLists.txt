add_library(accsplit_run_owner STATIC elf_tables.c other_solvers.c owner.c)
target_link_libraries(accsplit_run_owner PUBLIC accsplit_formats)

set(both_sides accounts.c definitions.c elf_tables.c)
accsplit_adapter_part(run module.c session.c stack.c ${both_sides})
# A sanitizer's runtime cannot be loaded a second time.
if(ACCSPLIT_SANITIZE)
  target_compile_definitions(accsplit_part_run PRIVATE PROFILE_NAMESPACE=LM_ID_BASE)
else()
  target_compile_definitions(accsplit_part_run PRIVATE PROFILE_NAMESPACE=LM_ID_NEWLM)
endif()

set(front_only front.c hidden.c old_libc.c program_errors.c)
set(front ${front_only} ${both_sides} other_solvers.c ../../base/library_path.c ../../base/util.c
    ../../formats/message.c)
add_library(accsplit_front_linked OBJECT ${front})
target_compile_definitions(accsplit_front_linked PRIVATE
  MODULE_FROM_FRONT="accsplit/libaccsplit_adapters.so")
add_library(accsplit_front_preloaded OBJECT ${front} weak_references.c)
target_compile_definitions(accsplit_front_preloaded
  PUBLIC FRONT_IS_PRELOADED PRIVATE MODULE_FROM_FRONT="libaccsplit_adapters.so")
target_compile_options(accsplit_front_preloaded PUBLIC -ftls-model=initial-exec)

# clang-tidy misreads a va_list in a file that it is shown twice, so it sees these through one target.
set_target_properties(accsplit_front_linked accsplit_front_preloaded PROPERTIES
  EXPORT_COMPILE_COMMANDS OFF)
add_library(accsplit_front_linted OBJECT EXCLUDE_FROM_ALL ${front_only} weak_references.c)
target_compile_definitions(accsplit_front_linted PRIVATE MODULE_FROM_FRONT="")

# A front is linked with empty libraries in the place of libc and libdl. So it asks for no symbol
# version, and gets each function's oldest from whichever C library it meets.
file(CONFIGURE OUTPUT empty.c CONTENT "typedef int nothing;\n")
set(empty_libraries)
foreach(soname libc.so.6 libdl.so.2)
  string(REGEX REPLACE "\\..*" "" name accsplit_empty_${soname})
  add_library(${name} MODULE "${CMAKE_CURRENT_BINARY_DIR}/empty.c")
  set_target_properties(${name} PROPERTIES LIBRARY_OUTPUT_DIRECTORY "${CMAKE_CURRENT_BINARY_DIR}")
  target_link_options(${name} PRIVATE -nostdlib LINKER:-soname,${soname})
  list(APPEND empty_libraries $<TARGET_FILE:${name}>)
endforeach()
foreach(target accsplit_front_linked accsplit_front_preloaded)
  target_compile_options(${target} PUBLIC -ffunction-sections -U_FORTIFY_SOURCE)
  # A front's threads and fork handlers outlive a plug-in that brought it in.
  target_link_options(${target} INTERFACE LINKER:--gc-sections,-z,nodelete)
  add_dependencies(${target} accsplit_empty_libc accsplit_empty_libdl)
  if(NOT ACCSPLIT_SANITIZE)
    target_link_libraries(${target} INTERFACE -nodefaultlibs -Wl,--no-as-needed ${empty_libraries} gcc)
  endif()
endforeach()
