# SPDX-License-Identifier: GPL-2.0
# make [O=DIR] builds DIR/management-test, on the harness of tests/verbs. Its tests
# change the fabric or unload the driver: they are steps of the scenarios that call them.

O ?= build
CFLAGS ?= -O2 -g
override CFLAGS += -std=gnu11 -Wall -Wextra -Wshadow -Wmissing-prototypes -Werror
override CPPFLAGS += -D_GNU_SOURCE -MMD -MP -I../verbs
override LDLIBS += -libverbs -libumad -lmlx4

vpath lib/%.c ../verbs
sources := $(wildcard *.c) $(patsubst ../verbs/%,%,$(wildcard ../verbs/lib/*.c))
objects := $(patsubst %.c,$(O)/management-test.objs/%.o,$(sort $(sources)))

$(O)/management-test: $(objects)
	$(CC) $(CFLAGS) $(LDFLAGS) -o $@ $^ $(LDLIBS)

$(O)/management-test.objs/%.o: %.c
	@mkdir -p $(@D)
	$(CC) $(CPPFLAGS) $(CFLAGS) -c -o $@ $<

.PHONY: clean
clean:
	rm -rf $(O)/management-test $(O)/management-test.objs

-include $(objects:.o=.d)
