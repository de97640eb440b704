# It needs nothing of Kokkos to build: Kokkos opens it and looks the hooks up by name.
file(GLOB sources CONFIGURE_DEPENDS *.c)
add_library(accsplit_ktimer SHARED ${sources})
accsplit_embed(accsplit_ktimer accsplit_formats Threads::Threads)
install(TARGETS accsplit_ktimer)

# A kernel's path through hooks, tracker and ledger is inlined into one function.
include(CheckIPOSupported)
check_ipo_supported(RESULT can_inline LANGUAGES C)
set_target_properties(accsplit_ktimer PROPERTIES INTERPROCEDURAL_OPTIMIZATION ${can_inline})
