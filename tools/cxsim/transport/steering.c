// SPDX-License-Identifier: GPL-2.0
#include "transport/steering.h"

#include "objects/multicast.h"

static void add_once(GArray *qps, u32 qp)
{
	for (unsigned int i = 0; i < qps->len; i++)
		if (g_array_index(qps, u32, i) == qp)
			return;
	g_array_append_val(qps, qp);
}

static bool applies(const struct rule *rule, const struct card_port *port, enum rule_type type)
{
	return rule->type == type && rule->port == port->ca.ib.number;
}

/* Returns whether any rule of @type matched. */
static bool add_all(GArray *qps, const struct card_port *port, const struct packet *frame,
		    enum rule_type type)
{
	const GPtrArray *rules = port->card->rules;
	bool matched = false;

	for (unsigned int i = 0; i < rules->len; i++) {
		const struct rule *rule = rules->pdata[i];

		if (applies(rule, port, type) && rule_matches_frame(rule, frame)) {
			add_once(qps, rule->qp);
			matched = true;
		}
	}
	return matched;
}

/* The first matching rule consumes the frame, and shares it only with identical rules. */
static bool add_first(GArray *qps, const struct card_port *port, const struct packet *frame)
{
	const GPtrArray *rules = port->card->rules;
	const struct rule *first = NULL;

	for (unsigned int i = 0; i < rules->len; i++) {
		const struct rule *rule = rules->pdata[i];

		if (!first && applies(rule, port, RULE_REGULAR) && rule_matches_frame(rule, frame))
			first = rule;
		if (first && rules_alike(rule, first))
			add_once(qps, rule->qp);
	}
	return first;
}

static void steer_by_rules(GArray *qps, const struct card_port *port, const struct packet *frame)
{
	bool multicast = mac_is_group(frame_destination(frame));

	add_all(qps, port, frame, multicast ? RULE_COPY_MULTICAST : RULE_COPY_UNICAST);
	if (add_first(qps, port, frame))
		return;
	if (!multicast || !add_all(qps, port, frame, RULE_MULTICAST_DEFAULT))
		add_all(qps, port, frame, RULE_DEFAULT);
}

static void steer_by_address(GArray *qps, struct card_port *port, const struct packet *frame)
{
	GArray *members = group_members_of_mac(port, frame_destination(frame));

	for (unsigned int i = 0; i < members->len; i++)
		add_once(qps, g_array_index(members, struct group_member, i).qp);
	g_array_unref(members);
}

GArray *steer_frame(struct card_port *port, const struct packet *frame)
{
	GArray *qps = g_array_new(false, false, sizeof(u32));

	if (port->card->setup.managed_steering)
		steer_by_rules(qps, port, frame);
	else
		steer_by_address(qps, port, frame);
	return qps;
}

GArray *steer_to_sniffers(struct card_port *port, const struct packet *frame, enum rule_type type)
{
	GArray *qps = g_array_new(false, false, sizeof(u32));

	add_all(qps, port, frame, type);
	return qps;
}

bool steering_has(const struct card_port *port, enum rule_type type)
{
	const GPtrArray *rules = port->card->rules;

	for (unsigned int i = 0; i < rules->len; i++)
		if (applies(rules->pdata[i], port, type))
			return true;
	return false;
}
