/* What a calibration shows as it goes. */
#ifndef TOOLS_CLI_CALIBRATION_OUTPUT_H
#define TOOLS_CLI_CALIBRATION_OUTPUT_H

#include "calibrate/calibration_run.h"
#include "tools/cli/progress.h"

/* Makes the run show its progress and warnings on standard error, describe each profile on standard
 * output, and end early on Ctrl-C or SIGTERM. The bar must outlive the run. */
void calibration_output_attach(struct calibration_run *run, struct progress_bar *bar);

#endif
