# Building an adapter.

# Adds the sources ARGN to the private module, as the object library accsplit_part_NAME.
function(accsplit_adapter_part name)
  add_library(accsplit_part_${name} OBJECT ${ARGN})
  set_property(GLOBAL APPEND PROPERTY accsplit_adapter_parts accsplit_part_${name})
endfunction()

# Links a private module from every part, but for those in ARGN.
function(accsplit_adapter_module target)
  get_property(parts GLOBAL PROPERTY accsplit_adapter_parts)
  list(REMOVE_ITEM parts "" ${ARGN})
  add_library(${target} MODULE)
  accsplit_embed(${target} ${parts} accsplit_executor accsplit_formats)
  target_link_options(${target} PRIVATE LINKER:--no-undefined,-Bsymbolic,-z,nodelete)
  add_dependencies(${target} accsplit)
endfunction()

# The front that `accsplit run` preloads for --only NAME, from the sources ARGN.
function(accsplit_preloaded_front name)
  set(target accsplit_preload_${name})
  add_library(${target} MODULE ${ARGN})
  target_link_libraries(${target} PRIVATE accsplit_front_preloaded)
  target_link_options(${target} PRIVATE
    "LINKER:--version-script=${CMAKE_CURRENT_FUNCTION_LIST_DIR}/preloaded.map")
  add_dependencies(${target} accsplit_adapters)
  accsplit_private(${target})
  set_target_properties(${target} PROPERTIES SKIP_BUILD_RPATH ON INSTALL_RPATH "")
endfunction()

# The same front as a library that a program links before its solver.
function(accsplit_linked_front target description)
  add_library(${target} SHARED ${ARGN})
  target_link_libraries(${target} PRIVATE accsplit_front_linked)
  add_dependencies(${target} accsplit_adapters)
  accsplit_public(${target} "${description}")
  set_target_properties(${target} PROPERTIES
    SKIP_BUILD_RPATH ON INSTALL_RPATH "" EXPORT_COMPILE_COMMANDS OFF)
  add_dependencies(accsplit_runtime ${target})
endfunction()
