# SPDX-License-Identifier: GPL-2.0
# The same key-value client and server twice: on mlx4-direct, and on plain libibverbs.

CFLAGS ?= -O2 -g -Wall -Wextra
SOURCES := main.c connect.c

all: kv-direct kv-verbs

kv-direct: $(SOURCES) $(wildcard *.h)
	$(CC) $(CFLAGS) -o $@ $(SOURCES) $$(pkg-config --cflags --libs mlx4-direct)

kv-verbs: $(SOURCES) $(wildcard *.h)
	$(CC) $(CFLAGS) -DKV_PLAIN_VERBS -o $@ $(SOURCES) -libverbs

clean:
	rm -f kv-direct kv-verbs

.PHONY: all clean
