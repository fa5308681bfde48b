// SPDX-License-Identifier: GPL-2.0
/*
 * mlx4_core maps ICM in chunks of 256 KiB, and unmaps a chunk with its last object. A loop that
 * creates and destroys one object would spend most of its firmware commands on that, so the
 * driver keeps some ICM pinned.
 *
 * The QP pin is the last destroyed QP's reference on its chunks: one of each of five tables,
 * 1.25 MiB. It holds neither a QPN nor a QP context.
 *
 * The MR pin is the MPT and the MTTs of the last large MR that was deregistered: at most 4 MiB
 * of MTTs, and one chunk of MPTs. The HCA no longer owns that MPT, and the MR's pages are
 * released. mlx4_core has no way to keep that ICM but to keep the entries allocated, so they
 * are freed as soon as this driver lacks any, and for mlx4_en's sake after a time.
 */
#include "verbs/verbs.h"

/* Fewer MTTs than a chunk has share their chunk with other objects. */
#define MIN_PINNED_MTT_ORDER	ilog2(SZ_256K / sizeof(u64))
/* Enough for 1 GiB of 4 KiB pages that does not start on a page boundary */
#define MAX_PINNED_MTT_ORDER	ilog2(SZ_4M / sizeof(u64))
#define MR_PIN_LIFETIME		(10 * HZ)

/* mlx4_core drops a reference on ICM only by freeing a QP. No event can find this one. */
static void put_icm(struct mlx4r_dev *dev, u32 qpn)
{
	struct mlx4_qp mqp = { .qpn = qpn, .refcount = REFCOUNT_INIT(1) };

	if (!qpn)
		return;

	init_completion(&mqp.free);
	mlx4_qp_free(dev->mdev, &mqp);
}

void mlx4r_free_qp_keep_icm(struct mlx4r_dev *dev, struct mlx4_qp *mqp)
{
	/* As in mlx4_qp_free(), wait for the event handlers that have found the QP. */
	if (!refcount_dec_and_test(&mqp->refcount))
		wait_for_completion(&mqp->free);
	put_icm(dev, xchg(&dev->icm_pin_qpn, mqp->qpn & ~MLX4R_QPN_XRC_TGT));
}

/* Needs pin->mutex. The HCA does not own the MPT, so this sends no HW2SW_MPT and cannot fail. */
static void free_pinned_mr(struct mlx4r_dev *dev)
{
	struct mlx4r_mr_pin *pin = &dev->mr_pin;

	if (!pin->held)
		return;

	mlx4_mr_free(dev->mdev, &pin->mmr);
	pin->held = false;
	/* Count the free only when it is done. Pairs with mlx4r_mr_pin_mark(). */
	smp_store_release(&pin->frees, pin->frees + 1);
}

static void mr_unpin(struct mlx4r_dev *dev)
{
	guard(mutex)(&dev->mr_pin.mutex);
	free_pinned_mr(dev);
}

bool mlx4r_mr_pin_gave_way(struct mlx4r_dev *dev, u32 mark)
{
	mr_unpin(dev);
	return mlx4r_mr_pin_mark(dev) != mark;
}

static void mlx4r_mr_pin_expired(struct work_struct *work)
{
	mr_unpin(container_of(work, struct mlx4r_dev, mr_pin.expiry.work));
}

/* Under SR-IOV the entries would count against the function's quota, and cost other commands. */
static bool is_worth_pinning(struct mlx4r_dev *dev, int mtt_order)
{
	return mtt_order >= MIN_PINNED_MTT_ORDER && mtt_order <= MAX_PINNED_MTT_ORDER &&
	       !mlx4_is_mfunc(dev->mdev);
}

static bool take_pinned_mtts(struct mlx4r_dev *dev, int order, struct mlx4_mtt *mtt)
{
	struct mlx4r_mr_pin *pin = &dev->mr_pin;

	guard(mutex)(&pin->mutex);
	if (!pin->held || pin->mmr.mtt.order != order)
		return false;

	*mtt = pin->mmr.mtt;
	pin->mmr.mtt.order = -1;
	return true;
}

int mlx4r_alloc_mr_reuse_icm(struct mlx4r_dev *dev, u32 pdn, u64 iova, u64 length, u32 access,
			     const struct mlx4r_pinned *pages, struct mlx4_mr *mmr)
{
	int order = order_base_2(pages->npages), err;
	struct mlx4_mtt mtt;
	bool reuse = is_worth_pinning(dev, order) && take_pinned_mtts(dev, order, &mtt);
	u32 mark;

	do {
		mark = mlx4r_mr_pin_mark(dev);
		err = mlx4_mr_alloc(dev->mdev, pdn, iova, length, access, reuse ? 0 : pages->npages,
				    pages->page_shift, mmr);
	} while (err && mlx4r_mr_pin_gave_way(dev, mark));

	if (reuse && err) {
		mlx4_mtt_cleanup(dev->mdev, &mtt);
	} else if (reuse) {
		mmr->mtt = mtt;
		mmr->mtt.page_shift = pages->page_shift;
	}
	return err;
}

int mlx4r_free_mr_keep_icm(struct mlx4r_dev *dev, struct mlx4_mr *mmr)
{
	struct mlx4_mpt_entry *entry, **mpt = &entry;
	struct mlx4r_mr_pin *pin = &dev->mr_pin;
	int err;

	if (!is_worth_pinning(dev, mmr->mtt.order))
		return mlx4_mr_free(dev->mdev, mmr);

	/* This sends HW2SW_MPT alone. -EINVAL may mean that software already owns the MPT. */
	err = mlx4_mr_hw_get_mpt(dev->mdev, mmr, &mpt);
	if (err)
		return err == -EINVAL ? mlx4_mr_free(dev->mdev, mmr) : err;
	mlx4_mr_hw_put_mpt(dev->mdev, mpt);

	guard(mutex)(&pin->mutex);
	free_pinned_mr(dev);
	pin->mmr = *mmr;
	pin->held = true;
	mod_delayed_work(system_long_wq, &pin->expiry, MR_PIN_LIFETIME);
	return 0;
}

void mlx4r_icm_pin_init(struct mlx4r_dev *dev)
{
	mutex_init(&dev->mr_pin.mutex);
	INIT_DELAYED_WORK(&dev->mr_pin.expiry, mlx4r_mr_pin_expired);
}

void mlx4r_icm_unpin(struct mlx4r_dev *dev)
{
	cancel_delayed_work_sync(&dev->mr_pin.expiry);
	mr_unpin(dev);
	put_icm(dev, dev->icm_pin_qpn);
}
