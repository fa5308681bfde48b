# SPDX-License-Identifier: GPL-2.0
export CONFIG_MLX4_RDMA := m
subdir-ccflags-y += -I$(src)/include/uapi -I$(obj)/probed

driver := drivers/infiniband/hw/mlx4_rdma/
obj-m += $(driver)

ifdef CONFIG_MLX4_RDMA_TESTS
test_kbuilds := $(wildcard $(src)/tests/*/Kbuild $(src)/tests/*/*/Kbuild)
obj-m += $(patsubst $(src)/%Kbuild,%,$(or $(test_kbuilds),$(error no test module is in tests/)))
endif

# Before anything is built, each section of scripts/probes.c is compiled to see what the
# kernel has. The answers are in probed/probed.h, and the compiler's words beside it.
probes := $(src)/scripts/probes.c
answers := $(shell sed -n 's|^.ifdef PROBE_\(HAVE_.*\)|probed/\1|p' $(probes))
compat := $(or $(wildcard $(src)/$(driver)compat.h),$(src)/$(driver)compat/compat.h)
targets += $(answers) probed/SUPPORTED
clean-files += probed/

refuse = { echo "mlx4_rdma cannot be built for Linux $(KERNELRELEASE), $(1)." >&2; exit 1; }
compiles = $(CC) $(filter-out $(CFLAGS_GCOV),$(c_flags)) -Wno-error -fsyntax-only \
	-I$(src)/$(driver) -I$(dir $(compat)) -DPROBE_$(@F) $(probes) 2>$@.log

quiet_cmd_probe = PROBE   $(@F)
      cmd_probe = if $(compiles); then echo "$(pound)define $(@F) 1"; fi >$@
filechk_gather = cat $(real-prereqs)
quiet_cmd_check_supported = PROBE   $(@F)
      cmd_check_supported = $(compiles) && touch $@ || \
	$(call refuse,whose interfaces it does not know: it needs an updated 6.1 or later \
		      (see $@.log))

PHONY += configured
configured:
	@$(if $(CONFIG_MLX4_CORE),:,$(call refuse,which has no mlx4_core (CONFIG_MLX4_CORE)))
	@$(if $(CONFIG_INFINIBAND),:,$(call refuse,which has no RDMA core (CONFIG_INFINIBAND)))
	@mkdir -p $(obj)/probed

$(obj)/probed/HAVE_%: $(probes) $(objtree)/include/generated/autoconf.h FORCE | configured
	$(call if_changed,probe)

$(obj)/probed/probed.h: $(addprefix $(obj)/,$(answers)) FORCE
	$(call filechk,gather)

$(obj)/probed/SUPPORTED: $(obj)/probed/probed.h $(compat) FORCE
	$(call if_changed,check_supported)

# "make clean" reads this file too, and descends through the same targets.
ifeq ($(filter %/Makefile.clean,$(MAKEFILE_LIST)),)
$(addprefix $(obj)/,$(obj-m:/=)): $(obj)/probed/SUPPORTED
endif
