# HPGA as for the chip: see docs/real-chip.md. Try: swsim env make run PROBLEM=cec2013:12 DIM=30
PROBLEM = cec2013:1
DIM = 100
ISLANDS = 4
GENERATIONS = 100
SEED = 1
# Any further flags of `hpga run`, as in ARGS="--preset tuned --set migration.size=2"
ARGS =
# Further flags of bsub, as in BSUB_FLAGS="-q q_sw_expr"
BSUB_FLAGS =
PYTHON = $(or $(SWSIM_PYTHON),python3)

ROUTINES = ../../../hpga/routines
# The routines' values are those of `hpga run` only if no product is fused unasked.
SLAVE_FLAGS = -O2 -msimd -std=gnu99 -ffp-contract=off -fno-strict-aliasing -I$(ROUTINES)
SHARED = bits buses cellular evaluation maths resident selection tables

.PHONY: run job launch clean

run: job
	$(MAKE) launch

# Only this needs Python. It writes job.bin, and job.mk with RANKS and OBJECTIVE.
job:
	$(PYTHON) job.py --problem $(PROBLEM) $(if $(DIM),--dim $(DIM)) --islands $(ISLANDS) \
		--generations $(GENERATIONS) --seed $(SEED) $(ARGS)

-include job.mk

launch: job.mk hpga-$(OBJECTIVE)
	bsub -I -b $(BSUB_FLAGS) -n $(RANKS) -cgsp 64 ./hpga-$(OBJECTIVE) job.bin

# One program for each file that defines `objective`.
hpga-%: $(ROUTINES)/%.c $(wildcard *.[ch] $(ROUTINES)/*.[ch])
	mpicc -host -O2 -std=gnu99 -c host.c sha256.c
	sw5cc -slave $(SLAVE_FLAGS) -c slave.c $(SHARED:%=$(ROUTINES)/%.c) $<
	mpicc -hybrid host.o sha256.o slave.o $(SHARED:=.o) $*.o -o $@

clean:
	rm -f hpga-* *.o job.bin job.mk
