/* SPDX-License-Identifier: GPL-2.0 */
/* The client's side of a socket that a test serves to itself. */
#ifndef CXSIM_TESTS_TEST_SOCKET_H
#define CXSIM_TESTS_TEST_SOCKET_H

/* A path in a new private directory. */
char *test_socket_path(void);
/* Removes the socket's directory, which must be empty, and frees @path. */
void test_socket_remove(char *path);
/* Returns a connection that does not block, once the loop has accepted it. */
int test_socket_connect(const char *path);

#endif
