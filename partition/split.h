/* The split that the executor asks for first. */
#ifndef PARTITION_SPLIT_H
#define PARTITION_SPLIT_H

#include "accsplit.h"

/* Prices all of an update on the host, in constant time where the model allows. The reason is
 * ACCSPLIT_REASON_TOO_SMALL if no other split is worth looking for. The blocks must be valid. */
accsplit_status split_alone(const accsplit_model *model, const accsplit_update *update,
                            const accsplit_options *options, accsplit_split *split);

#endif
