# libaccsplit. Its objects are also a private archive, which the command and the adapters link for
# the functions that the shared library does not export.
file(GLOB sources CONFIGURE_DEPENDS base/*.c model/*.c partition/*.c db/*.c)
add_library(accsplit_objects OBJECT ${sources})
target_link_libraries(accsplit_objects PUBLIC SQLite::SQLite3 m)
target_compile_definitions(accsplit_objects PRIVATE
  ACCSPLIT_VERSION="${PROJECT_VERSION}" ACCSPLIT_SITE_DB="${ACCSPLIT_SITE_DB}"
  ACCSPLIT_PRIVATE_FROM_BIN="${ACCSPLIT_PRIVATE_FROM_BIN}")

add_library(accsplit_core STATIC)
target_link_libraries(accsplit_core PUBLIC accsplit_objects)

add_library(accsplit SHARED)
target_link_libraries(accsplit PRIVATE accsplit_objects)
target_link_options(accsplit PRIVATE LINKER:-Bsymbolic-functions)
accsplit_public(accsplit "${PROJECT_DESCRIPTION}")

# Gives a shared library or module its own hidden copy of what it uses of the private archives.
function(accsplit_embed target)
  target_link_libraries(${target} PRIVATE ${ARGN})
  target_link_options(${target} PRIVATE LINKER:--exclude-libs,ALL LINKER:--as-needed)
endfunction()
