// SPDX-License-Identifier: GPL-2.0
/* A key-value server, and a client that reads its commands from standard input. */
#include <getopt.h>
#include <limits.h>
#include <poll.h>
#include <stdio.h>
#include <strings.h>
#include <sys/socket.h>
#include <time.h>
#include <unistd.h>

#include "kv.h"

#define EXIT_USAGE		2
#define POLLS_BETWEEN_CHECKS	4096
#define RETRY_SECONDS		0.2
#define ATTEMPTS		100
#define BLANKS			" \t"

static const char usage[] =
	"usage: %s [-d DEVICE] [-i PORT] [-g GID-INDEX] [-p TCP-PORT] [-c CLIENTS] [SERVER]\n"
	"Without SERVER, serves one client after another, and ends after CLIENTS if that is given.\n"
	"With SERVER, runs each line of standard input: \"put KEY VALUE\" or \"get KEY\".\n";

static struct {
	const char *device, *service;
	int port, gid_index, clients;
} options = { .service = "18515", .port = 1 };

/* Returns whether the peer has taken @ours and has answered with as many bytes. */
static bool exchange(int fd, const void *ours, void *theirs, ssize_t bytes)
{
	return send(fd, ours, bytes, MSG_NOSIGNAL) == bytes &&
	       recv(fd, theirs, bytes, MSG_WAITALL) == bytes;
}

/* The TCP connection carries the QPs' addresses, and its end is the end of the session. */
static bool start_session(struct wire *wire, struct kv_connection *connection,
			  struct ibv_context *context, int fd)
{
	struct kv_address peer;
	char ready = 0;

	kv_create(connection, context, options.port, options.gid_index);
	wire_open(wire, connection);
	kv_post_receives(wire);
	return exchange(fd, &connection->address, &peer, sizeof(peer)) &&
	       kv_connect(connection, &peer) && exchange(fd, &ready, &ready, sizeof(ready));
}

static void end_session(struct wire *wire, struct kv_connection *connection, int fd)
{
	wire_close(wire);
	kv_destroy(connection);
	close(fd);
}

static bool has_hung_up(int fd)
{
	return poll(&(struct pollfd){ .fd = fd, .events = POLLIN }, 1, 0);
}

static void serve(struct ibv_context *context)
{
	static struct kv_slot slots[KV_SLOTS];
	struct kv_connection connection;
	struct wire wire;
	int listener;

	/* Report a wrong port or GID index before any client comes. */
	kv_create(&connection, context, options.port, options.gid_index);
	kv_destroy(&connection);

	listener = kv_socket(NULL, options.service);
	do {
		int fd = kv_accept(listener);

		if (start_session(&wire, &connection, context, fd))
			while (!wire.error && !has_hung_up(fd))
				for (int i = 0; i < POLLS_BETWEEN_CHECKS; i++)
					kv_serve_one(&wire, slots);
		if (wire.error)
			warnx("dropped a client: %s", ibv_wc_status_str(wire.error));
		end_session(&wire, &connection, fd);
	} while (!options.clients || --options.clients);
}

static double seconds(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return now.tv_sec + now.tv_nsec / 1e9;
}

/* Returns the reply, and changes @length from the request's to the reply's. */
static struct kv_message *call(struct wire *wire, struct kv_message *request, uint32_t *length)
{
	uint32_t request_length = *length;
	struct kv_message *reply = NULL;

	request->id++;
	for (int attempt = 0; !reply && attempt < ATTEMPTS; attempt++) {
		double deadline = seconds() + RETRY_SECONDS;

		wire_send(wire, request, request_length);
		while (!reply && seconds() < deadline)
			for (int i = 0; !reply && i < POLLS_BETWEEN_CHECKS; i++)
				reply = kv_take_reply(wire, request, length);
		if (wire->error)
			errx(EXIT_FAILURE, "%s", ibv_wc_status_str(wire->error));
	}
	if (!reply)
		errx(EXIT_FAILURE, "the server does not answer");
	return reply;
}

static char *next_word(char **line)
{
	char *word = *line + strspn(*line, BLANKS);

	*line = word + strcspn(word, BLANKS);
	if (**line)
		*(*line)++ = '\0';
	return word;
}

/* Returns the request's length, or 0 for a blank line. */
static uint32_t parse(char *line, unsigned long number, struct kv_message *request)
{
	const char *command = next_word(&line), *key = next_word(&line);
	bool puts_value = !strcasecmp(command, "put");
	size_t value_bytes = puts_value ? strlen(line) : 0;

	if (!*command)
		return 0;
	if (!*key || (!puts_value && (strcasecmp(command, "get") || *next_word(&line))))
		errx(EXIT_FAILURE, "line %lu is neither \"put KEY VALUE\" nor \"get KEY\"", number);
	if (strlen(key) > KV_KEY_BYTES || value_bytes > KV_MAX_VALUE)
		errx(EXIT_FAILURE, "line %lu: a key has up to %d bytes, and a value up to %d",
		     number, KV_KEY_BYTES, KV_MAX_VALUE);

	request->code = puts_value ? KV_PUT : KV_GET;
	memset(request->key, 0, sizeof(request->key));
	memcpy(request->key, key, strlen(key));
	memcpy(request->value, line, value_bytes);
	return KV_HEADER_BYTES + value_bytes;
}

static void run_command(struct wire *wire, char *line, unsigned long number)
{
	static struct kv_message request;
	uint32_t length = parse(line, number, &request);
	struct kv_message *reply;

	if (!length)
		return;

	reply = call(wire, &request, &length);
	if (reply->code == KV_NOT_FOUND)
		puts("not found");
	else if (reply->code != KV_OK)
		errx(EXIT_FAILURE, "line %lu: %s", number,
		     reply->code == KV_FULL ? "the store is full" : "the server refuses it");
	else if (request.code == KV_PUT)
		puts("stored");
	else
		printf("%.*s\n", (int)length - KV_HEADER_BYTES, reply->value);
	wire_post_receive(wire, reply);
}

static void run_commands(struct ibv_context *context, const char *server)
{
	int fd = kv_socket(server, options.service);
	struct kv_connection connection;
	unsigned long number = 0;
	struct wire wire;
	char *line = NULL;
	size_t size;

	if (!start_session(&wire, &connection, context, fd))
		errx(EXIT_FAILURE, "no session with the server");
	while (getline(&line, &size, stdin) > 0) {
		line[strcspn(line, "\r\n")] = '\0';
		run_command(&wire, line, ++number);
	}
	free(line);
	end_session(&wire, &connection, fd);
}

static int number_of(int option, long least, long most)
{
	char *end;
	long number = strtol(optarg, &end, 10);

	if (end == optarg || *end || number < least || number > most)
		errx(EXIT_USAGE, "-%c needs a number from %ld to %ld, not '%s'", option, least,
		     most, optarg);
	return number;
}

static bool parse_options(int argc, char **argv)
{
	int option;

	while ((option = getopt(argc, argv, "d:i:g:p:c:")) != -1) {
		if (option == 'd')
			options.device = optarg;
		else if (option == 'p')
			options.service = optarg;
		else if (option == 'i')
			options.port = number_of(option, 1, UINT8_MAX);
		else if (option == 'g')
			options.gid_index = number_of(option, 0, UINT8_MAX);
		else if (option == 'c')
			options.clients = number_of(option, 1, INT_MAX);
		else
			return false;
	}
	return argc - optind <= 1;
}

int main(int argc, char **argv)
{
	struct ibv_context *context;

	if (!parse_options(argc, argv)) {
		fprintf(stderr, usage, argv[0]);
		return EXIT_USAGE;
	}

	context = kv_open_device(options.device);
	if (optind < argc)
		run_commands(context, argv[optind]);
	else
		serve(context);
	return ibv_close_device(context) ? EXIT_FAILURE : EXIT_SUCCESS;
}
