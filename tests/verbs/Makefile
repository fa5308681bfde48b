# SPDX-License-Identifier: GPL-2.0
# make [O=DIR] builds DIR/verbs-test.

O ?= build
CFLAGS ?= -O2 -g
WERROR ?= -Werror
override CFLAGS += -std=gnu11 -Wall -Wextra -Wshadow -Wmissing-prototypes $(WERROR)
override CPPFLAGS += -D_GNU_SOURCE -MMD -MP
override LDLIBS += -libverbs -lmlx4

objects := $(patsubst %.c,$(O)/verbs-test.objs/%.o,$(sort $(wildcard *.c lib/*.c packet/*.c)))

$(O)/verbs-test: $(objects)
	$(CC) $(CFLAGS) $(LDFLAGS) -o $@ $^ $(LDLIBS)

$(O)/verbs-test.objs/%.o: %.c
	@mkdir -p $(@D)
	$(CC) $(CPPFLAGS) $(CFLAGS) -c -o $@ $<

.PHONY: clean
clean:
	rm -rf $(O)/verbs-test $(O)/verbs-test.objs

-include $(objects:.o=.d)
