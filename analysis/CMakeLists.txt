# The analysis is part of libaccsplit_exec. METIS and CAMD are in a module that it loads privately.
file(GLOB sources CONFIGURE_DEPENDS *.c)
target_sources(accsplit_exec_objects PRIVATE ${sources})

if(ACCSPLIT_HAS_ORDERINGS)
  add_library(accsplit_partitioners MODULE module/partitioners.c module/stand_ins.c)
  target_link_libraries(accsplit_partitioners PRIVATE accsplit_dependency::metis
                        accsplit_dependency::camd)
  # It defines malloc, and a sanitizer's runtime cannot be loaded into a second namespace.
  target_compile_options(accsplit_partitioners PRIVATE -fno-builtin-malloc -fno-sanitize=all)
  target_link_options(accsplit_partitioners PRIVATE -fno-sanitize=all)
  accsplit_private(accsplit_partitioners)
  add_dependencies(accsplit_exec accsplit_partitioners)
  add_dependencies(accsplit_executor accsplit_partitioners)
endif()
