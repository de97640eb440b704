/* This process's rank in a parallel job, from its launcher's variables and without MPI. */
#ifndef BASE_RANK_H
#define BASE_RANK_H

/* Under Open MPI, MPICH or Slurm; -1 under none of them. */
int rank_from_launcher(void);

#endif
