# SPDX-License-Identifier: GPL-2.0
# make [O=DIR] builds DIR/failure-test, on the harness of tests/verbs. Its tests
# need the model and the module of tests/ledger: the scenarios "failed-*" run them.

O ?= build
CFLAGS ?= -O2 -g
override CFLAGS += -std=gnu11 -Wall -Wextra -Wshadow -Wmissing-prototypes -Werror
override CPPFLAGS += -D_GNU_SOURCE -MMD -MP -I../verbs -I../../tools/cxsim
override LDLIBS += -libverbs -lmlx4

vpath %.c ../verbs
sources := $(wildcard *.c) $(patsubst ../verbs/%,%,$(wildcard ../verbs/lib/*.c)) \
	$(addprefix packet/,frame.c rule.c spread.c station.c)
objects := $(patsubst %.c,$(O)/failure-test.objs/%.o,$(sort $(sources)))

$(O)/failure-test: $(objects)
	$(CC) $(CFLAGS) $(LDFLAGS) -o $@ $^ $(LDLIBS)

$(O)/failure-test.objs/%.o: %.c
	@mkdir -p $(@D)
	$(CC) $(CPPFLAGS) $(CFLAGS) -c -o $@ $<

.PHONY: clean
clean:
	rm -rf $(O)/failure-test $(O)/failure-test.objs

-include $(objects:.o=.d)
