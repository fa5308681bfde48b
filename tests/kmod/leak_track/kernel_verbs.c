// SPDX-License-Identifier: GPL-2.0
/*
 * Kernel verbs, called in the writer's own task, where its planned failure of an
 * allocation applies. The device is held until the file is closed.
 */
#include <rdma/ib_verbs.h>

#include "leak_track.h"

#define NAME_BYTES	16
/* A ring of this many entries is too large for one allocation. */
#define ENTRIES		256
#define PAGES		16

/* One writer at a time has a use for it. */
struct bench {
	struct ib_device *device;
	struct ib_pd *pd;
	struct ib_cq *cq;
	/* Created by the last verb */
	struct ib_pd *new_pd;
	struct ib_cq *new_cq;
	struct ib_srq *srq;
	struct ib_qp *qp;
	struct ib_mr *mr;
};

#define MAKE(place, call) ({				\
	typeof(call) made = (call);			\
							\
	*(place) = IS_ERR(made) ? NULL : made;		\
	PTR_ERR_OR_ZERO(made);				\
})

static struct ib_cq *cq_of(struct ib_device *device, unsigned int entries)
{
	const struct ib_cq_init_attr init = { .cqe = entries };

	return ib_create_cq(device, NULL, NULL, NULL, &init);
}

/* With this flag the core asks for a DMA region. */
static int make_dma_mr(struct bench *bench)
{
	return MAKE(&bench->new_pd, ib_alloc_pd(bench->device, IB_PD_UNSAFE_GLOBAL_RKEY));
}

static int make_fast_mr(struct bench *bench)
{
	return MAKE(&bench->mr, ib_alloc_mr(bench->pd, IB_MR_TYPE_MEM_REG, PAGES));
}

static int make_cq(struct bench *bench)
{
	return MAKE(&bench->new_cq, cq_of(bench->device, ENTRIES));
}

static int resize(struct ib_cq *cq, int entries)
{
#ifdef HAVE_RESIZE_USER_CQ
	return cq->cqe == entries ? 0 : -EOPNOTSUPP;
#else
	return ib_resize_cq(cq, entries);
#endif
}

static int resize_cq(struct bench *bench)
{
	return resize(bench->cq, ENTRIES);
}

static int make_srq(struct bench *bench)
{
	struct ib_srq_init_attr init = { .attr = { .max_wr = ENTRIES, .max_sge = 1 } };

	return MAKE(&bench->srq, ib_create_srq(bench->pd, &init));
}

static int make_qp(struct bench *bench)
{
	struct ib_qp_init_attr init = {
		.qp_type = IB_QPT_RC,
		.send_cq = bench->cq,
		.recv_cq = bench->cq,
		.cap = { ENTRIES / 2, 1, 1, 1 },
	};

	return MAKE(&bench->qp, ib_create_qp(bench->pd, &init));
}

static int undo(struct bench *bench)
{
	if (bench->qp)
		ib_destroy_qp(bench->qp);
	if (bench->srq)
		ib_destroy_srq(bench->srq);
	if (bench->mr)
		ib_dereg_mr(bench->mr);
	if (bench->new_cq)
		ib_destroy_cq(bench->new_cq);
	if (bench->new_pd)
		ib_dealloc_pd(bench->new_pd);

	*bench = (struct bench) { bench->device, bench->pd, bench->cq };
	return bench->cq ? resize(bench->cq, 1) : 0;
}

static const struct {
	const char *name;
	int (*run)(struct bench *bench);
} kernel_verbs[] = {
	{ "dma_mr", make_dma_mr }, { "fast_mr", make_fast_mr }, { "cq", make_cq },
	{ "resize_cq", resize_cq }, { "srq", make_srq }, { "qp", make_qp }, { "undo", undo },
};

static ssize_t do_write(struct file *file, const char __user *text, size_t length, loff_t *at)
{
	char name[NAME_BYTES] = {};

	if (length >= sizeof(name))
		return -ENAMETOOLONG;
	if (copy_from_user(name, text, length))
		return -EFAULT;

	for (size_t i = 0; i < ARRAY_SIZE(kernel_verbs); i++)
		if (sysfs_streq(name, kernel_verbs[i].name))
			return kernel_verbs[i].run(file->private_data) ?: length;
	return -ENOENT;
}

static int do_release(struct inode *inode, struct file *file)
{
	struct bench *bench = file->private_data;

	undo(bench);
	if (bench->cq)
		ib_destroy_cq(bench->cq);
	if (bench->pd)
		ib_dealloc_pd(bench->pd);
	if (bench->device)
		ib_device_put(bench->device);
	kfree(bench);
	return 0;
}

static DEFINE_MUTEX(search_mutex);
static struct ib_device *found;

static int consider(struct ib_device *device)
{
	if (!found && !strcmp(dev_name(&device->dev), "mlx4_0") && ib_device_try_get(device))
		found = device;
	return -EOPNOTSUPP;
}

/* Newer kernels have no search by name, but each shows a new client all its devices. */
static struct ib_device *find_device(void)
{
	struct ib_client search = { .name = KBUILD_MODNAME, .add = consider };

	guard(mutex)(&search_mutex);
	found = NULL;
	if (!ib_register_client(&search))
		ib_unregister_client(&search);
	return found;
}

static int do_open(struct inode *inode, struct file *file)
{
	struct bench *bench = kzalloc(sizeof(*bench), GFP_KERNEL);
	int err = -ENODEV;

	if (!bench)
		return -ENOMEM;

	file->private_data = bench;
	bench->device = find_device();
	if (bench->device)
		err = MAKE(&bench->pd, ib_alloc_pd(bench->device, 0)) ?:
		      MAKE(&bench->cq, cq_of(bench->device, 1));
	if (err)
		do_release(inode, file);
	return err;
}

static const struct file_operations do_fops = {
	.owner = THIS_MODULE,
	.open = do_open,
	.write = do_write,
	.release = do_release,
};

void kernel_verbs_register(struct dentry *directory)
{
	debugfs_create_file("do", 0200, directory, NULL, &do_fops);
}
