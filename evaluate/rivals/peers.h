/* Other systems' model forms, fitted to the same samples as ours, as a yardstick. */
#ifndef EVALUATE_RIVALS_PEERS_H
#define EVALUATE_RIVALS_PEERS_H

#include "model/kernel_model.h"

enum peer { PEER_ACC_AUX, PEER_STARPU, PEER_PASTIX, PEERS };
enum { PEER_SIZE_CELLS = 8, PEER_K_CELLS = 9, PEER_TERMS = 8 };

struct peers {
    /* SuperLU_DIST's acc_aux: one rate for each cell of sizes, to which a shape rounds up. */
    double work_per_second[PEER_SIZE_CELLS][PEER_SIZE_CELLS][PEER_K_CELLS];
    bool by_bytes;
    double a, b, c;                  /* StarPU: a size^b + c, with the product of the sizes */
    double coefficients[PEER_TERMS]; /* PaStiX: one for each product of m, n and k */
};

void peers_fit(struct peers *peers, enum kernel kernel, const struct datum *data, size_t count);

double peer_seconds(const struct peers *peers, enum peer peer, struct point point);

#endif
