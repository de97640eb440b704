set(front entry.c screen.c)
accsplit_preloaded_front(umfpack ${front})
accsplit_linked_front(accsplit_umfpack
  "A planned LU factorization for UMFPACK; link it before -lumfpack" ${front})
accsplit_adapter_part(umfpack calls.c history.c info.c library.c numeric.c refine.c symbolic.c
  weak_pivots.c)
