// SPDX-License-Identifier: GPL-2.0
/* mpi-collectives BYTES...: allreduce and alltoall at each size, with every value checked. */
#include <err.h>
#include <inttypes.h>
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>

#define MAX_BLOCK_BYTES		(16 * 1024 * 1024)
#define MAX_REPORTS		5
#define EXIT_USAGE		2
/* Large odd numbers, so that a value from another rank or place is a wrong value. */
#define SENDER_STEP		UINT64_C(0x9e3779b97f4a7c15)
#define RECEIVER_STEP		UINT64_C(0xc2b2ae3d27d4eb4f)
#define INDEX_STEP		UINT64_C(0x165667b19e3779f9)

static int rank, ranks;
static unsigned long wrong_values;

static uint64_t value(int sender, int receiver, size_t index)
{
	return (sender + 1) * SENDER_STEP + receiver * RECEIVER_STEP + index * INDEX_STEP;
}

static void expect(const char *operation, size_t index, uint64_t got, uint64_t wanted)
{
	if (got != wanted && wrong_values++ < MAX_REPORTS)
		warnx("rank %d: %s: value %zu is %#" PRIx64 ", not %#" PRIx64, rank, operation,
		      index, got, wanted);
}

static uint64_t *new_values(size_t count)
{
	uint64_t *values = calloc(count, sizeof(*values));

	if (!values)
		err(EXIT_FAILURE, "%zu values", count);
	return values;
}

static void check_allreduce(size_t count)
{
	uint64_t *mine = new_values(count), *sums = new_values(count);

	for (size_t i = 0; i < count; i++)
		mine[i] = value(rank, 0, i);
	MPI_Allreduce(mine, sums, count, MPI_UINT64_T, MPI_SUM, MPI_COMM_WORLD);

	for (size_t i = 0; i < count; i++) {
		uint64_t sum = 0;

		for (int sender = 0; sender < ranks; sender++)
			sum += value(sender, 0, i);
		expect("allreduce", i, sums[i], sum);
	}
	free(mine);
	free(sums);
}

static void check_alltoall(size_t count)
{
	size_t total = count * ranks;
	uint64_t *out = new_values(total), *in = new_values(total);

	for (size_t i = 0; i < total; i++)
		out[i] = value(rank, i / count, i % count);
	MPI_Alltoall(out, count, MPI_UINT64_T, in, count, MPI_UINT64_T, MPI_COMM_WORLD);

	for (size_t i = 0; i < total; i++)
		expect("alltoall", i, in[i], value(i / count, rank, i % count));
	free(out);
	free(in);
}

static size_t values_in_block(const char *word)
{
	char *end;
	unsigned long bytes = strtoul(word, &end, 10);

	if (*end || !bytes || bytes > MAX_BLOCK_BYTES || bytes % sizeof(uint64_t))
		errx(EXIT_USAGE, "a size is a multiple of %zu up to %d, not '%s'", sizeof(uint64_t),
		     MAX_BLOCK_BYTES, word);
	return bytes / sizeof(uint64_t);
}

/* MPI's default error handler ends the job, so no call's result needs a look. */
int main(int argc, char **argv)
{
	char host[MPI_MAX_PROCESSOR_NAME];
	int length;

	if (argc < 2)
		errx(EXIT_USAGE, "usage: mpi-collectives BYTES...");

	MPI_Init(&argc, &argv);
	MPI_Comm_rank(MPI_COMM_WORLD, &rank);
	MPI_Comm_size(MPI_COMM_WORLD, &ranks);
	MPI_Get_processor_name(host, &length);

	for (int i = 1; i < argc; i++) {
		size_t count = values_in_block(argv[i]);

		check_allreduce(count);
		check_alltoall(count);
	}
	printf("rank %d of %d on %s: %lu wrong values\n", rank, ranks, host, wrong_values);
	MPI_Finalize();
	return wrong_values ? EXIT_FAILURE : EXIT_SUCCESS;
}
