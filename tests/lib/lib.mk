# SPDX-License-Identifier: GPL-2.0
# Compiler flags and rules for the test programs, and the archive that they all link.
# Included by tests/user/Makefile; paths are relative to that directory.

O ?= build
CFLAGS ?= -O2 -g
WERROR ?= -Werror
override CFLAGS += -std=gnu11 -Wall -Wextra -Wshadow -Wmissing-prototypes $(WERROR) -pthread
override CPPFLAGS += -D_GNU_SOURCE -MMD -MP -I..

# $(call objects,PATTERN...): the objects of the sources that match. Each pattern must match.
objects = $(patsubst %.c,$(O)/objs/%.o,$(foreach pattern,$(1), \
	$(or $(sort $(wildcard $(pattern))),$(error no source matches $(pattern)))))

define compile
@mkdir -p $(@D)
$(CC) $(CPPFLAGS) $(CFLAGS) -c -o $@ $<
endef

archive := $(O)/objs/libtests.a

$(archive): $(subst /objs/../lib/,/objs/lib/,$(call objects,../lib/*.c))
	rm -f $@
	$(AR) rcs $@ $^

$(O)/objs/lib/model.o: override CPPFLAGS += -I../../tools/cxsim

$(O)/objs/lib/%.o: ../lib/%.c
	$(compile)

$(O)/objs/%.o: %.c
	$(compile)

# A program that defines no main() gets the test runner's from the archive.
$(addprefix $(O)/,$(PROGRAMS)): $(archive)
	$(CC) $(CFLAGS) $(LDFLAGS) -o $@ $(filter %.o,$^) $(archive) $(LIBS) $(LDLIBS)

.DEFAULT_GOAL := all
.PHONY: all clean $(PROGRAMS)
all: $(PROGRAMS)
$(PROGRAMS): %: $(O)/%

clean:
	rm -rf $(O)/objs $(addprefix $(O)/,$(PROGRAMS))

-include $(wildcard $(O)/objs/*/*.d $(O)/objs/*/*/*.d)
