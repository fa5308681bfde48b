# SPDX-License-Identifier: GPL-2.0
# make [O=DIR] builds DIR/equivalence-script and DIR/differential-script.

O ?= build
CFLAGS ?= -O2 -g
override CFLAGS += -std=gnu11 -Wall -Wextra -Wshadow -Wmissing-prototypes -Werror
override CFLAGS += -Wno-unused-parameter -Wno-missing-field-initializers
override CPPFLAGS += -D_GNU_SOURCE -MMD -MP
override LDLIBS += -libumad

objects_of = $(patsubst %.c,$(O)/equivalence-script.objs/%.o,$(sort $(1)))
objects := $(call objects_of,$(wildcard *.c loose/*.c))
programs := $(O)/equivalence-script $(O)/differential-script

.PHONY: all
all: $(programs)

$(O)/equivalence-script: $(call objects_of,$(wildcard *.c))
$(O)/differential-script: $(call objects_of,$(filter-out main.c,$(wildcard *.c loose/*.c)))
$(programs):
	$(CC) $(CFLAGS) $(LDFLAGS) -o $@ $^ $(LDLIBS)

$(O)/equivalence-script.objs/%.o: %.c
	@mkdir -p $(@D)
	$(CC) $(CPPFLAGS) $(CFLAGS) -c -o $@ $<

.PHONY: clean
clean:
	rm -rf $(programs) $(O)/equivalence-script.objs

-include $(objects:.o=.d)
