accsplit_preloaded_front(cholmod entry.c)
accsplit_linked_front(accsplit_cholmod
  "A planned numeric factorization for CHOLMOD; link it before -lcholmod" entry.c)

file(GLOB sources CONFIGURE_DEPENDS *.c)
list(FILTER sources EXCLUDE REGEX "/entry\\.c$")
accsplit_adapter_part(cholmod ${sources})
