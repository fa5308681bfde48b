# SPDX-License-Identifier: GPL-2.0
# make [O=DIR] [library] [shim] builds libmlx4-direct, and the shim of "mlx4-rdma run", in DIR.

O ?= build
CFLAGS ?= -O2 -g
WERROR ?= -Werror
override CFLAGS += -std=gnu11 -fPIC -Wall -Wextra -Wshadow -Wmissing-prototypes $(WERROR) -pthread
override CPPFLAGS += -D_GNU_SOURCE -MMD -MP -Iinclude

objects = $(patsubst %,$(O)/objs/%.o,$(1))

.PHONY: all library shim
all: library shim
library: $(O)/libmlx4-direct.so.0
shim: $(O)/preload-dmabuf.so

$(O)/libmlx4-direct.so.0: $(call objects,object cq srq qp blueflame dmabuf)
	$(CC) $(CFLAGS) $(LDFLAGS) -shared -Wl,-soname,$(@F) -o $@ $^ -lmlx4 -libverbs

# It must load libibverbs, which RTLD_NEXT would not find if only a plugin of the program did.
$(O)/preload-dmabuf.so: $(call objects,preload object dmabuf) preload.map
	$(CC) $(CFLAGS) $(LDFLAGS) -shared -Wl,--version-script,preload.map -o $@ \
		$(filter %.o,$^) -Wl,--push-state,--no-as-needed -libverbs -Wl,--pop-state -ldl

$(O)/objs/%.o: %.c
	@mkdir -p $(@D)
	$(CC) $(CPPFLAGS) $(CFLAGS) -c -o $@ $<

-include $(wildcard $(O)/objs/*.d)
