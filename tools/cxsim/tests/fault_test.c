// SPDX-License-Identifier: GPL-2.0
/* Commands that fail or stall, fatal errors, and a card that is pulled. */
#include <json.h>

#include "control/commands.h"
#include "tests/host.h"

#define QUERY_FW	0x04
#define RESET_REGISTER	0xf0010

static void assert_says(const char *line, const char *output)
{
	const struct hosts hosts = { .card = { host.card }, .count = 1 };
	char **words = g_strsplit(line, " ", -1);
	GString *text = g_string_new(NULL);

	assert_true(command_run(&hosts, "1", words, text));
	assert_string_equal(text->str, output);
	g_string_free(text, true);
	g_strfreev(words);
}

static void tell(const char *line)
{
	assert_says(line, "");
}

static int count_of(const char *kind)
{
	struct json_object *objects = card_objects(host.card);
	int count = json_object_get_int(json_object_object_get(objects, kind));

	json_object_put(objects);
	return count;
}

static void assert_card_works_from_scratch(void)
{
	assert_int_equal(count_of("qps") + count_of("cqs") + count_of("icm_pages"), 0);
	host_start(false);
	host_create_queues();
	pair_looped(RC, &host.cq);
}

static void only_the_nth_command_fails(void **state)
{
	assert_says("command status", "none\n");
	tell("command fail 3");
	command_ok(NOP, 0);
	assert_says("command status", "waiting 2\n");
	command_ok(NOP, 0);
	assert_int_equal(command(QUERY_DEV_CAP, 0), 0x01);
	command_ok(QUERY_DEV_CAP, 0);
	assert_says("command status", "struck QUERY_DEV_CAP\n");

	tell("command fail 1");
	assert_says("command status", "waiting 1\n");
	tell("command clear");
	command_ok(NOP, 0);
	assert_says("command status", "none\n");
}

static void a_failed_command_has_no_effect(void **state)
{
	struct ring cq = ring_describe(1);

	tell("command fail 1 0x21 SW2HW_CQ");
	command_ok(NOP, 0);
	assert_int_equal(command(SW2HW_CQ, cq.number), 0x21);
	assert_int_equal(count_of("cqs"), 1);
	command_ok(SW2HW_CQ, cq.number);
}

static void a_failure_is_also_reported_by_event(void **state)
{
	const u8 *eqe;

	tell("command fail 1 8");
	command_post(COMMAND_EVENT | NOP, 0, 0);
	eqe = ring_poll(&host.eq);
	assert_non_null(eqe);
	assert_int_equal(eqe[0x0f], 8);
}

static unsigned int status_of_smp(enum mad_method method, u16 attribute)
{
	mad_init(empty_inbox(), CLASS_SUBNET, method, attribute, 0);
	command_ok(MAD_IFC, 1);
	return load_be16(memory + OUTBOX + 4);
}

static void a_mad_status_is_given_to_gets_and_leaves_their_data(void **state)
{
	u8 data[SMP_DATA_BYTES];

	assert_int_equal(status_of_smp(METHOD_GET, ATTR_NODE_INFO), 0);
	memcpy(data, memory + OUTBOX + 64, sizeof(data));
	tell("mad status 0x0c");
	assert_int_equal(status_of_smp(METHOD_GET, ATTR_NODE_INFO), 0x0c);
	assert_memory_equal(memory + OUTBOX + 64, data, sizeof(data));
	assert_int_equal(status_of_smp(METHOD_SET, ATTR_SL_TO_VL), 0);
	tell("mad status 0");
	assert_int_equal(status_of_smp(METHOD_GET, ATTR_NODE_INFO), 0);
}

static void a_reset_forgets_what_could_not_be_closed(void **state)
{
	struct pair qp = pair_looped(RC, &host.cq);

	tell("command fail 1 2RST_QP");
	assert_int_equal(command(TO_RESET, qp.number), 0x01);
	assert_int_equal(count_of("qps"), 1);

	write32(PCI_BAR_REGISTERS, RESET_REGISTER, 1);
	ring_doorbell(&qp);
	assert_card_works_from_scratch();
}

static void a_fault_waits_through_a_reset(void **state)
{
	tell("command fail 1");
	write32(PCI_BAR_REGISTERS, RESET_REGISTER, 1);
	assert_int_equal(command(QUERY_FW, 0), 0x01);
}

static void a_stalled_command_is_never_answered(void **state)
{
	tell("command stall 1 HW2SW_CQ");
	assert_false(command_post(COMMAND_EVENT | HW2SW_CQ, host.cq.number, 0) & COMMAND_GO);
	command_ok(NOP, 0);
	assert_null(ring_poll(&host.eq));
	assert_int_equal(count_of("cqs"), 1);
	assert_says("command status", "struck HW2SW_CQ\n");

	tell("command stall 1");
	assert_true(command_post(NOP, 0, 0) & COMMAND_GO);
}

static void a_delayed_command_is_answered_when_its_time_is_up(void **state)
{
	tell("command delay 200");
	assert_true(command_post(COMMAND_EVENT | NOP, 0, 0) & COMMAND_GO);
	loop_advance(199 * NSEC_PER_USEC);
	assert_null(ring_poll(&host.eq));
	loop_advance(NSEC_PER_USEC);
	assert_non_null(ring_poll(&host.eq));
	tell("command delay 0");
	command_ok(NOP, 0);
}

static void assert_nothing_is_sent(struct pair *qp)
{
	struct wqe nop = wqe_begin(OP_NOP);

	post_send(qp, &nop);
	loop_settle();
	assert_null(ring_poll(&host.cq));
}

static void a_fatal_error_halts_the_card_until_a_reset(void **state)
{
	struct pair qp = pair_looped(RC, &host.cq);
	u64 error_buffer;

	command_ok(QUERY_FW, 0);
	error_buffer = load_be64(memory + OUTBOX + 0x30);
	assert_int_equal(read32(error_buffer), 0);

	tell("fatal");
	assert_int_not_equal(read32(error_buffer), 0);
	assert_nothing_is_sent(&qp);
	assert_true(command_post(NOP, 0, 0) & COMMAND_GO);

	write32(PCI_BAR_REGISTERS, RESET_REGISTER, 1);
	assert_int_equal(read32(error_buffer), 0);
	assert_card_works_from_scratch();
}

static void a_pulled_card_reads_as_ones_and_returns_as_new(void **state)
{
	struct pair qp = pair_looped(RC, &host.cq);
	u16 vendor;

	tell("card pull");
	assert_true(pci_config_read(host.pci, 0, &vendor, sizeof(vendor)));
	assert_int_equal(vendor, UINT16_MAX);
	assert_true(pci_config_write(host.pci, 4, "\x06", 1));
	assert_int_equal(command_post(NOP, 0, 0), UINT32_MAX);
	assert_nothing_is_sent(&qp);

	tell("card plug");
	assert_false(pci_bus_master(host.pci));
	assert_card_works_from_scratch();
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cx3_test(only_the_nth_command_fails),
		cx3_test(a_failed_command_has_no_effect),
		cx3_test(a_failure_is_also_reported_by_event),
		cx3_test(a_mad_status_is_given_to_gets_and_leaves_their_data),
		cx3_test(a_reset_forgets_what_could_not_be_closed),
		cx3_test(a_fault_waits_through_a_reset),
		cx3_test(a_stalled_command_is_never_answered),
		cx3_test(a_delayed_command_is_answered_when_its_time_is_up),
		cx3_test(a_fatal_error_halts_the_card_until_a_reset),
		cx3_test(a_pulled_card_reads_as_ones_and_returns_as_new),
	};

	return cmocka_run_group_tests_name("fault", tests, NULL, NULL);
}
