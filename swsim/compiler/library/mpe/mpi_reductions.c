/* MPI's reductions. The simulator runs each, and returns here whenever the program's own operator
   must be applied, so that the operator is timed like any other function. */
#include <mpi.h>

struct step {
    MPI_User_function *function;
    void *in, *in_out;
    int count;
    MPI_Datatype type;
};

struct step *__swsim_mpi_resume(void);

static int finish(struct step *step) {
    for (; step; step = __swsim_mpi_resume())
        step->function(step->in, step->in_out, &step->count, &step->type);
    return MPI_SUCCESS;
}

#define REDUCTION(name, parameters, arguments) \
    struct step *__swsim_##name parameters;    \
    int name parameters { return finish(__swsim_##name arguments); }

#define WITHOUT_ROOT(name, Count)                                                                \
    REDUCTION(name,                                                                              \
              (const void *in, void *out, Count n, MPI_Datatype type, MPI_Op op, MPI_Comm comm), \
              (in, out, n, type, op, comm))

REDUCTION(MPI_Reduce,
          (const void *in, void *out, int n, MPI_Datatype type, MPI_Op op, int root, MPI_Comm comm),
          (in, out, n, type, op, root, comm))
WITHOUT_ROOT(MPI_Allreduce, int)
WITHOUT_ROOT(MPI_Reduce_scatter, const int *)
WITHOUT_ROOT(MPI_Reduce_scatter_block, int)
WITHOUT_ROOT(MPI_Scan, int)
WITHOUT_ROOT(MPI_Exscan, int)
