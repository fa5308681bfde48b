// SPDX-License-Identifier: GPL-2.0
/*
 * Tests of the kernel's verbs, for any driver. In debugfs, under the module's name:
 *
 *	tests	lists their names
 *	run	write a name to run that test, then read its result as TAP
 *	memory	the bus addresses that the last test used
 *	awaits_fault	Y while a test of fatal.c waits for the card to die
 */
#include <linux/debugfs.h>
#include <linux/kthread.h>
#include <linux/module.h>
#include <linux/seq_buf.h>

#include "fixture.h"

#define NAME_BYTES	80
#define TEXT_BYTES	1024

static char *device_name = "mlx4_0";
module_param_named(device, device_name, charp, 0444);
MODULE_PARM_DESC(device, "the RDMA device to test; its port 1 must be active");

static int gid_index = -1;
module_param(gid_index, int, 0644);
MODULE_PARM_DESC(gid_index, "the GID to use, and so the RoCE version and VLAN; -1 is the last");

static const struct test_case *const suites[] = {
	opcode_tests, offload_tests, ring_tests, mr_tests, srq_tests, cq_tests, qp_tests,
	port_tests, mad_tests,
};

struct undo {
	struct list_head link;
	int (*call)(void *object);
	void *object;
};

/* Held while a test runs; guards all that follows. */
static DEFINE_MUTEX(run_lock);
static struct ib_device *chosen_device;
static const struct test_case *last_test;
static char failure[TEXT_BYTES];
static const char *skip_reason;
static char memory_text[TEXT_BYTES];
static struct seq_buf memory_names;
static LIST_HEAD(undo_list);

bool awaits_fault;
static DECLARE_COMPLETION(test_ended);
static struct dentry *directory;

void check_equal(const char *file, int line, const char *what, s64 actual, s64 expected)
{
	if (actual == expected)
		return;
	snprintf(failure, sizeof(failure), "%s.c:%d: %s is %lld (%#llx), expected %lld (%#llx)",
		 file, line, what, actual, actual, expected, expected);
	kthread_complete_and_exit(&test_ended, 0);
}

void *check_pointer(const char *file, int line, const char *what, void *pointer)
{
	check_equal(file, line, what, pointer ? PTR_ERR_OR_ZERO(pointer) : -ENOMEM, 0);
	return pointer;
}

void skip_unless(bool condition, const char *reason)
{
	if (condition)
		return;
	skip_reason = reason;
	kthread_complete_and_exit(&test_ended, 0);
}

void *defer(int (*call)(void *object), void *object)
{
	struct undo *undo = kmalloc(sizeof(*undo), GFP_KERNEL | __GFP_NOFAIL);

	undo->call = call;
	undo->object = object;
	list_add(&undo->link, &undo_list);
	return object;
}

static int perform(struct undo *undo)
{
	int err = undo->call(undo->object);

	list_del(&undo->link);
	kfree(undo);
	return err;
}

void release(void *object)
{
	struct undo *undo;

	list_for_each_entry(undo, &undo_list, link)
		if (undo->object == object)
			break;
	CHECK(!list_entry_is_head(undo, &undo_list, link));
	CHECK_OK(perform(undo));
}

static int free_memory(void *memory)
{
	kfree(memory);
	return 0;
}

void *test_alloc(size_t size)
{
	return defer(free_memory, CHECK_PTR(kzalloc(size, GFP_KERNEL)));
}

void name_memory(const char *name, u64 address, size_t length)
{
	seq_buf_printf(&memory_names, "%s %#llx %#zx\n", name, address, length);
}

static int test_thread(void *unused)
{
	fixture_set_up(chosen_device, READ_ONCE(gid_index));
	last_test->run(last_test->variant);
	kthread_complete_and_exit(&test_ended, 0);
}

static int run_test(const struct test_case *test)
{
	struct task_struct *thread;
	struct undo *undo, *next;

	if (!chosen_device)
		return -ENODEV;

	last_test = test;
	failure[0] = '\0';
	skip_reason = NULL;
	seq_buf_init(&memory_names, memory_text, sizeof(memory_text));
	thread = kthread_run(test_thread, NULL, "kverbs_test");
	if (IS_ERR(thread)) {
		last_test = NULL;
		return PTR_ERR(thread);
	}
	/* In steps, or a test that waits minutes for its fault would pass for a hung task. */
	while (!wait_for_completion_timeout(&test_ended, HZ))
		continue;
	awaits_fault = false;

	list_for_each_entry_safe(undo, next, &undo_list, link) {
		void *call = undo->call;
		int err = perform(undo);

		if (err && !failure[0])
			snprintf(failure, sizeof(failure), "%ps returned %d", call, err);
	}
	return 0;
}

static const struct test_case *find_in(const struct test_case *suite, const char *name)
{
	for (const struct test_case *test = suite; test->name; test++)
		if (sysfs_streq(test->name, name))
			return test;
	return NULL;
}

static const struct test_case *find_test(const char *name)
{
	const struct test_case *test = find_in(fatal_tests, name);

	for (size_t i = 0; !test && i < ARRAY_SIZE(suites); i++)
		test = find_in(suites[i], name);
	return test;
}

static ssize_t run_write(struct file *file, const char __user *text, size_t length, loff_t *at)
{
	const struct test_case *test;
	char name[NAME_BYTES] = {};

	if (length >= sizeof(name))
		return -ENAMETOOLONG;
	if (copy_from_user(name, text, length))
		return -EFAULT;
	test = find_test(name);
	if (!test)
		return -ENOENT;

	guard(mutex)(&run_lock);
	return run_test(test) ?: length;
}

static int run_show(struct seq_file *out, void *unused)
{
	guard(mutex)(&run_lock);
	if (!last_test)
		return -ENODATA;

	if (failure[0])
		seq_printf(out, "not ok - %s\n# %s\n", last_test->name, failure);
	else if (skip_reason)
		seq_printf(out, "ok - %s # SKIP %s\n", last_test->name, skip_reason);
	else
		seq_printf(out, "ok - %s\n", last_test->name);
	return 0;
}

static int run_open(struct inode *inode, struct file *file)
{
	return single_open(file, run_show, NULL);
}

static const struct file_operations run_fops = {
	.owner = THIS_MODULE,
	.open = run_open,
	.read = seq_read,
	.write = run_write,
	.llseek = seq_lseek,
	.release = single_release,
};

static int tests_show(struct seq_file *out, void *unused)
{
	bool ethernet;

	guard(mutex)(&run_lock);
	ethernet = chosen_device && rdma_protocol_roce(chosen_device, PORT);
	for (size_t i = 0; i < ARRAY_SIZE(suites); i++)
		for (const struct test_case *test = suites[i]; test->name; test++)
			if (!ethernet || !test->infiniband_only)
				seq_printf(out, "%s\n", test->name);
	return 0;
}
DEFINE_SHOW_ATTRIBUTE(tests);

static int memory_show(struct seq_file *out, void *unused)
{
	guard(mutex)(&run_lock);
	seq_write(out, memory_text, seq_buf_used(&memory_names));
	return 0;
}
DEFINE_SHOW_ATTRIBUTE(memory);

static int device_added(struct ib_device *device)
{
	if (strcmp(dev_name(&device->dev), device_name))
		return -EOPNOTSUPP;

	guard(mutex)(&run_lock);
	chosen_device = device;
	return 0;
}

static void device_removed(struct ib_device *device, void *unused)
{
	guard(mutex)(&run_lock);
	if (chosen_device == device)
		chosen_device = NULL;
}

static struct ib_client client = {
	.name = KBUILD_MODNAME,
	.add = device_added,
	.remove = device_removed,
};

static int __init kverbs_test_init(void)
{
	int err = ib_register_client(&client);

	if (err)
		return err;

	directory = debugfs_create_dir(KBUILD_MODNAME, NULL);
	debugfs_create_file("tests", 0400, directory, NULL, &tests_fops);
	debugfs_create_file("run", 0600, directory, NULL, &run_fops);
	debugfs_create_file("memory", 0400, directory, NULL, &memory_fops);
	debugfs_create_bool("awaits_fault", 0400, directory, &awaits_fault);
	return 0;
}
module_init(kverbs_test_init);

static void __exit kverbs_test_exit(void)
{
	debugfs_remove(directory);
	ib_unregister_client(&client);
}
module_exit(kverbs_test_exit);

MODULE_DESCRIPTION("Loopback tests of the kernel's RDMA verbs");
MODULE_LICENSE("GPL");
