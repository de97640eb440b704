file(GLOB front CONFIGURE_DEPENDS *entry.c)
accsplit_preloaded_front(cholmod ${front})
accsplit_linked_front(accsplit_cholmod
  "A planned numeric factorization for CHOLMOD; link it before -lcholmod" ${front})

file(GLOB sources CONFIGURE_DEPENDS *.c)
list(REMOVE_ITEM sources ${front})
accsplit_adapter_part(cholmod ${sources})
