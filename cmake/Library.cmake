# libaccsplit. Its objects are also a private archive, which the command and the adapters link for
# the functions that the shared library does not export.
file(GLOB sources CONFIGURE_DEPENDS base/*.c model/*.c model/fit/*.c partition/update/*.c
     partition/plan/*.c partition/rivals/*.c db/*.c)
add_library(accsplit_objects OBJECT ${sources})
target_link_libraries(accsplit_objects PUBLIC SQLite::SQLite3 m ${CMAKE_DL_LIBS})
target_compile_definitions(accsplit_objects PRIVATE
  ACCSPLIT_VERSION="${PROJECT_VERSION}" ACCSPLIT_SITE_DB="${ACCSPLIT_SITE_DB}"
  ACCSPLIT_PRIVATE_FROM_BIN="${ACCSPLIT_PRIVATE_FROM_BIN}")

add_library(accsplit_core STATIC)
target_link_libraries(accsplit_core PUBLIC accsplit_objects)

add_library(accsplit SHARED)
target_link_libraries(accsplit PRIVATE accsplit_objects)
target_link_options(accsplit PRIVATE LINKER:-Bsymbolic-functions)
accsplit_public(accsplit "${PROJECT_DESCRIPTION}")

# The static library is one object whose internal names are local, so that none can clash with a
# solver's.
add_custom_command(OUTPUT accsplit.o
  COMMAND "${CMAKE_LINKER}" -r -o accsplit.o $<TARGET_OBJECTS:accsplit_objects>
  COMMAND "${CMAKE_OBJCOPY}" --localize-hidden accsplit.o
  DEPENDS accsplit_objects $<TARGET_OBJECTS:accsplit_objects> COMMAND_EXPAND_LISTS)
add_library(accsplit_static STATIC "${PROJECT_BINARY_DIR}/accsplit.o")
set_target_properties(accsplit_static PROPERTIES OUTPUT_NAME accsplit LINKER_LANGUAGE C)
target_include_directories(accsplit_static INTERFACE
  $<TARGET_PROPERTY:accsplit,INTERFACE_INCLUDE_DIRECTORIES>)
target_link_libraries(accsplit_static INTERFACE ${SQLite3_LIBRARIES} m)
add_library(accsplit::accsplit_static ALIAS accsplit_static)
install(TARGETS accsplit_static EXPORT accsplit)

# Gives a shared library or module its own hidden copy of what it uses of the private archives.
function(accsplit_embed target)
  target_link_libraries(${target} PRIVATE ${ARGN})
  target_link_options(${target} PRIVATE LINKER:--exclude-libs,ALL LINKER:--as-needed)
endfunction()
