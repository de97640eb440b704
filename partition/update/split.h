/* Splits that only the executor and the command ask for. */
#ifndef PARTITION_UPDATE_SPLIT_H
#define PARTITION_UPDATE_SPLIT_H

#include "accsplit.h"

/* Prices all of an update on the host, in constant time where the model allows. The reason is
 * ACCSPLIT_REASON_TOO_SMALL if no other split is worth looking for. The blocks must be valid. */
accsplit_status split_alone(const accsplit_model *model, const accsplit_update *update,
                            const accsplit_options *options, accsplit_split *split);

/* Prices the splits of 0 to `most` blocks in one pass, as accsplit_split_at does one at a time. */
accsplit_status split_each(const accsplit_model *model, const accsplit_update *update,
                           const accsplit_options *options, int most, accsplit_split *each);

#endif
