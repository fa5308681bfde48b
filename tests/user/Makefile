# SPDX-License-Identifier: GPL-2.0
# make [O=DIR] [PROGRAM...] builds the test programs in DIR.

PROGRAMS := verbs-test management-test robustness-test failure-test bench-test \
	equivalence-script differential-script mix-script rdma-exchange mpi-collectives \
	direct-test kv-direct kv-verbs
LIBS := -libverbs -lmlx4

include ../lib/lib.mk

# Safe on a card that is in use: "mlx4-rdma selftest" runs part of it.
$(O)/verbs-test: $(call objects,verbs/*.c verbs/packet/*.c)

# These tests change the fabric, unload the driver, exhaust the card or inject faults.
# Each is a step of the scenario that calls it.
$(O)/management-test: $(call objects,management/*.c)
$(O)/management-test: LIBS += -libumad
$(O)/robustness-test: $(call objects,robustness/*.c robustness/*/*.c)
$(O)/failure-test: $(call objects,fault_inject/*.c)

# mlx4-direct and its example, linked statically. tests/host/install/library has the shared library.
DIRECT := ../../tools/mlx4-direct
direct = $(patsubst %,$(O)/objs/mlx4-direct/%.o,$(1))
library := $(call direct,object cq srq qp blueflame dmabuf)
override CPPFLAGS += -I$(DIRECT)/include -I$(DIRECT)

$(O)/objs/mlx4-direct/%.o: $(DIRECT)/%.c
	$(compile)

$(O)/objs/mlx4-direct/example/baseline.o: override CPPFLAGS += -DKV_PLAIN_VERBS
$(O)/objs/mlx4-direct/example/baseline.o: $(DIRECT)/example/main.c
	$(compile)

$(O)/direct-test: $(call objects,direct/*.c) $(library)
$(O)/kv-direct: $(call direct,example/main example/connect) $(library)
$(O)/kv-verbs: $(call direct,example/baseline example/connect)

all: $(O)/preload-dmabuf.so
$(O)/preload-dmabuf.so: $(wildcard $(DIRECT)/*.[ch] $(DIRECT)/preload.map)
	$(MAKE) -C $(DIRECT) O=$(abspath $(O))/shim shim
	cp $(O)/shim/$(@F) $@

$(O)/bench-test: $(call objects,bench/*.c) $(call direct,example/connect) $(library)

$(O)/equivalence-script: $(call objects,equivalence/*.c)
$(O)/differential-script: $(filter-out %/equivalence/main.o, \
	$(call objects,equivalence/*.c equivalence/loose/*.c))
$(O)/mix-script: $(filter-out %/equivalence/main.o, \
	$(call objects,equivalence/*.c equivalence/mix/*.c))
$(O)/equivalence-script $(O)/differential-script $(O)/mix-script: LIBS := -libumad
$(O)/objs/equivalence/%.o: override CFLAGS += -Wno-unused-parameter -Wno-missing-field-initializers

$(O)/rdma-exchange: $(call objects,exchange/*.c)
$(O)/rdma-exchange: LIBS := -lrdmacm -libverbs

# "private" keeps mpicc from compiling the archive.
$(O)/mpi-collectives: $(call objects,mpi/*.c)
$(O)/mpi-collectives: LIBS :=
$(O)/mpi-collectives $(call objects,mpi/*.c): private override CC := mpicc
