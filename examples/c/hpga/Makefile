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
HOST_OBJECTS = host.o sha256.o
SLAVE_OBJECTS = slave.o bits.o buses.o cellular.o evaluation.o maths.o resident.o selection.o tables.o

.PHONY: run job launch clean
.SECONDARY:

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
hpga-%: $(HOST_OBJECTS) $(SLAVE_OBJECTS) %.o
	mpicc -hybrid $^ -o $@

$(HOST_OBJECTS): %.o: %.c job.h sha256.h
	mpicc -host -O2 -std=gnu99 -c $<

slave.o: slave.c job.h $(wildcard $(ROUTINES)/*.h)
	sw5cc -slave $(SLAVE_FLAGS) -c $<

%.o: $(ROUTINES)/%.c $(wildcard $(ROUTINES)/*.h)
	sw5cc -slave $(SLAVE_FLAGS) -c $<

clean:
	rm -f hpga-* *.o job.bin job.mk
