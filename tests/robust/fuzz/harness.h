/* libFuzzer's entry point. */
#ifndef TESTS_ROBUST_FUZZ_HARNESS_H
#define TESTS_ROBUST_FUZZ_HARNESS_H

#include <stddef.h>
#include <stdint.h>

/* Gives the bytes to every parser, and aborts if one accepts them and yields nonsense. Returns 0.
 */
int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t count);

/* How many of the parsers accepted the last input. */
extern int fuzz_accepted;

#endif
