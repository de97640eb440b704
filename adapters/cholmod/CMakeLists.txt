add_library(accsplit_cholmod SHARED entry.c fill.c forced.c library.c numeric.c session.c)
accsplit_embed(accsplit_cholmod accsplit_exec accsplit accsplit_run_client)
# Its threads outlive a plug-in that brought it in.
target_link_options(accsplit_cholmod PRIVATE LINKER:-z,nodelete LINKER:--no-undefined)
accsplit_public(accsplit_cholmod "A planned numeric factorization for CHOLMOD; link it before -lcholmod")
add_dependencies(accsplit_runtime accsplit_cholmod)
