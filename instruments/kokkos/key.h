/* What tells one of the connector's entries from another. */
#ifndef INSTRUMENTS_KOKKOS_KEY_H
#define INSTRUMENTS_KOKKOS_KEY_H

#include <stdbool.h>
#include <stdint.h>
#include <string.h>

enum kind { KIND_FOR, KIND_REDUCE, KIND_SCAN, KIND_REGION, KIND_DIRECTION, KIND_COPY, KINDS };

/* Keys are compared by their hashes alone, which saves loading the stored label. With a full
 * ledger, the odds that two of them share 64 bits are about two in a billion. */
struct key {
    uint64_t hash;
    uint64_t each; /* a copy's bytes */
    const char *label;
    uint32_t parent; /* a place in the ledger */
    enum kind kind;
};

static inline const char *label_or_stand_in(const char *label)
{
    return label && *label ? label : "(no label)";
}

/* Both halves of a product. The constants are not valid UTF-8, so no label zeroes a factor. */
static inline uint64_t key_fold(uint64_t a, uint64_t b)
{
    unsigned __int128 product =
        (unsigned __int128)(a ^ 0xbf58476d1ce4e5b9U) * (b ^ 0x94d049bb133111ebU);
    return (uint64_t)product ^ (uint64_t)(product >> 64);
}

/* Up to 16 bytes of a label. */
static inline uint64_t key_fold_short(const char *label, size_t length, uint64_t hash)
{
    uint64_t words[2] = {0};
    if (length >= sizeof *words) {
        memcpy(&words[0], label, sizeof *words);
        memcpy(&words[1], label + length - sizeof *words, sizeof *words);
    } else {
        for (size_t i = 0; i < length; i++)
            words[0] = words[0] << 8 | (unsigned char)label[i];
    }
    return key_fold(words[0], words[1] ^ hash);
}

/* This runs at every kernel launch, where the general checksum is too slow. Returns the label's
 * length. */
static inline size_t key_set(struct key *key, enum kind kind, const char *label, uint32_t parent,
                             uint64_t each)
{
    enum { PIECE = 16 };
    label = label_or_stand_in(label);
    const size_t length = strlen(label);
    uint64_t hash = length * 0x9e3779b97f4a7c15U;
    for (size_t at = 0; at + PIECE < length; at += PIECE)
        hash = key_fold_short(label + at, PIECE, hash);
    /* The last piece overlaps the one before, which is faster than gathering a tail. */
    hash = length < PIECE ? key_fold_short(label, length, hash)
                          : key_fold_short(label + length - PIECE, PIECE, hash);
    hash = key_fold(hash ^ ((uint64_t)parent * KINDS + kind), each);
    *key = (struct key){hash, each, label, parent, kind};
    return length;
}

#endif
