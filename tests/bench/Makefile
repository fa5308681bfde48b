# SPDX-License-Identifier: GPL-2.0
# make [O=DIR] builds DIR/bench-test, on the harness of tests/verbs. run.sh calls it.

O ?= build
CFLAGS ?= -O2 -g
override CFLAGS += -std=gnu11 -Wall -Wextra -Wshadow -Wmissing-prototypes -Werror
override CPPFLAGS += -D_GNU_SOURCE -MMD -MP -I../verbs -I../failures -I../../tools/cxsim
override LDLIBS += -libverbs -lmlx4

vpath lib/%.c ../verbs
vpath packet/%.c ../verbs
vpath model.c ../failures
sources := $(wildcard *.c) $(patsubst ../verbs/%,%,$(wildcard ../verbs/lib/*.c)) model.c \
	$(addprefix packet/,frame.c rule.c spread.c station.c)
objects := $(patsubst %.c,$(O)/bench-test.objs/%.o,$(sort $(sources)))

$(O)/bench-test: $(objects)
	$(CC) $(CFLAGS) $(LDFLAGS) -o $@ $^ $(LDLIBS)

$(O)/bench-test.objs/%.o: %.c
	@mkdir -p $(@D)
	$(CC) $(CPPFLAGS) $(CFLAGS) -c -o $@ $<

.PHONY: clean
clean:
	rm -rf $(O)/bench-test $(O)/bench-test.objs

-include $(objects:.o=.d)
