// SPDX-License-Identifier: GPL-2.0
/* Runs each step, and then each test of rdma_kverbs_test that both drivers pass. */
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "script.h"

#define CONTROL_PORT	"/dev/cxctl"
#define TAG		"script"
#define KVERBS		"/sys/kernel/debug/rdma_kverbs_test"
#define KVERBS_GID	"/sys/module/rdma_kverbs_test/parameters/gid_index"
#define SECOND_GUID	0x0002c90300abcdef

bool ethernet;

static FILE *control;
static unsigned short sequence[3];
static const char *step_name;
static int status = EXIT_SUCCESS;

void fail(const char *what, const char *why)
{
	warnx("%s: %s: %s", step_name, what, why);
	status = EXIT_FAILURE;
}

FILE *open_file(const char *path, const char *mode)
{
	FILE *file = fopen(path, mode);

	if (!file)
		err(EXIT_FAILURE, "%s", path);
	return file;
}

bool read_line(FILE *file, char *line)
{
	if (!fgets(line, LINE_BYTES, file))
		return false;
	line[strcspn(line, "\n")] = '\0';
	return true;
}

/* As "cxctl trace mark" does, but without a process for each of a thousand marks. */
void mark_trace(const char *format, ...)
{
	char line[LINE_BYTES];
	va_list arguments;

	va_start(arguments, format);
	vsnprintf(line, sizeof(line), format, arguments);
	va_end(arguments);
	if (dprintf(fileno(control), TAG " 1 trace mark %s\n", line) < 0)
		err(EXIT_FAILURE, CONTROL_PORT);
	if (!read_line(control, line) || strcmp(line, TAG " ok"))
		errx(EXIT_FAILURE, "the model did not take a mark: %s", line);
}

void write_file(const char *path, const char *text)
{
	FILE *file = open_file(path, "w");

	if (fputs(text, file) < 0 || fclose(file))
		err(EXIT_FAILURE, "writing '%s' to %s", text, path);
}

uint32_t draw(uint32_t least, uint32_t most)
{
	return least + nrand48(sequence) % (most - least + 1);
}

static void run_steps(const struct step *step)
{
	for (; step->name; step++) {
		step_name = step->name;
		mark_trace("step:user/%s", step->name);
		memory_reset();
		context_open();
		step->run(step->variant);
		context_close();
	}
}

static void run_kernel_test(const char *name, const char *suffix)
{
	char line[LINE_BYTES], why[LINE_BYTES] = "";
	FILE *file;

	step_name = name;
	mark_trace("step:kernel/%s%s", name, suffix);
	write_file(KVERBS "/run", name);

	file = open_file(KVERBS "/run", "r");
	if (!read_line(file, line) || strncmp(line, "ok", strlen("ok"))) {
		read_line(file, why);
		fail(line, why);
	}
	fclose(file);

	file = open_file(KVERBS "/memory", "r");
	while (read_line(file, line)) {
		const char *what = strtok(line, " ");
		const char *address = strtok(NULL, " ");

		mark_trace("memory:%s:0:%s:%s", what, strtok(NULL, " "), address);
	}
	fclose(file);
}

/* The other tests make the same use of an address as these. */
static void run_kernel_tests_from_each_gid(void)
{
	static const char *const names[] = {
		"send_rc", "drained_qp_takes_a_new_path_uc", "datagram_names_its_sender_with_grh",
		"ah_for_a_group_is_taken", "gsi_mad_comes_back_with_grh",
	};
	const struct gid_table *table = gids_of(1);
	char index[sizeof("4294967295")], suffix[LINE_BYTES];

	for (unsigned int entry = 0; entry < table->count; entry++) {
		sprintf(index, "%u", table->entries[entry].index);
		sprintf(suffix, "/gid_%s", index);
		write_file(KVERBS_GID, index);
		for (size_t i = 0; i < ARRAY_SIZE(names); i++)
			run_kernel_test(names[i], suffix);
	}
	write_file(KVERBS_GID, "-1");
}

static bool port_is_ethernet(void)
{
	FILE *file = open_file(SYSFS "/ports/1/link_layer", "r");
	char layer[LINE_BYTES];
	bool is = read_line(file, layer) && !strcmp(layer, "Ethernet");

	fclose(file);
	return is;
}

int main(int argc, char **argv)
{
	char name[LINE_BYTES];
	FILE *tests;

	if (argc == 2 && !strcmp(argv[1], "--clear-violations")) {
		clear_key_violations();
		return EXIT_SUCCESS;
	}
	if (argc > 1)
		errx(EXIT_FAILURE, "usage: %s [--clear-violations], in a guest", argv[0]);
	tests = open_file(KVERBS "/tests", "r");
	control = open_file(CONTROL_PORT, "r+");

	ethernet = port_is_ethernet();

	memory_set_up();
	mark_trace("step:add_gid");
	if (ethernet)
		change_addresses();
	else
		set_second_guid(SECOND_GUID);
	run_steps(object_steps);
	run_steps(qp_steps);
	if (ethernet)
		run_steps(packet_steps);
	while (read_line(tests, name))
		if (strncmp(name, "strict_", strlen("strict_")))
			run_kernel_test(name, "");
	if (ethernet) {
		run_kernel_tests_from_each_gid();
	} else {
		mark_trace("step:remove_gid");
		set_second_guid(0);
	}
	return status;
}
