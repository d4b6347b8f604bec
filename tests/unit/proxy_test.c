/* The proxy's rules, as pure functions: nothing here opens a socket. */
#include "sandbox/upstream.h"

#include <arpa/inet.h>
#include <setjmp.h>
#include <stdint.h>

#include <cmocka.h>

static struct in6_addr address(const char *text)
{
	scoped(drop_mem) char *mapped = xasprintf("%s%s", strchr(text, ':') ? "" : "::ffff:", text);
	struct in6_addr parsed;

	assert_int_equal(inet_pton(AF_INET6, mapped, &parsed), 1);
	return parsed;
}

static void only_public_addresses_have_no_kind(void **state)
{
	static const char *const cases[][2] = {
		{ "0.0.0.0", "loopback" },
		{ "127.255.0.1", "loopback" },
		{ "::", "loopback" },
		{ "::1", "loopback" },
		{ "9.255.255.255", "public" },
		{ "10.0.0.0", "private" },
		{ "11.0.0.0", "public" },
		{ "100.63.255.255", "public" },
		{ "100.127.255.255", "private" },
		{ "172.15.255.255", "public" },
		{ "172.31.255.255", "private" },
		{ "172.32.0.0", "public" },
		{ "192.168.1.1", "private" },
		{ "169.254.0.1", "link-local" },
		{ "223.255.255.255", "public" },
		{ "255.255.255.255", "reserved" },
		{ "fd00::1", "private" },
		{ "febf::1", "link-local" },
		{ "ff02::1", "reserved" },
		{ "::10.0.0.1", "reserved" },
		{ "2002:a00:1::", "reserved" },
		{ "64:ff9b::10.0.0.1", "private" },
		{ "64:ff9b::11.0.0.1", "public" },
		{ "2600::1", "public" },
	};

	(void)state;
	for (size_t i = 0; i < countof(cases); i++) {
		struct in6_addr parsed = address(cases[i][0]);
		const char *kind = address_kind(&parsed);

		if (!streq(kind ? kind : "public", cases[i][1]))
			fail_msg("%s: got %s", cases[i][0], kind ? kind : "public");
	}
}

static void allowances_match_whole_names(void **state)
{
	static const struct {
		const char *allowed, *asked;
		bool want;
	} cases[] = {
		{ "a.test", "A.Test.:22", true },	  { "a.test:443", "a.test:443", true },
		{ "a.test:443", "a.test:80", false },	  { "a.test", "b.a.test:443", false },
		{ "a.test", "a.test.b:443", false },	  { "*.a.test", "c.b.a.test:443", true },
		{ "*.a.test", "a.test:443", false },	  { "*.a.test", "ba.test:443", false },
		{ "*.0.0.1", "10.0.0.1:80", false },	  { "[0::1]", "[::1]:80", true },
		{ "10.0.0.1", "[::ffff:a00:1]:1", true },
	};

	(void)state;
	for (size_t i = 0; i < countof(cases); i++) {
		const char *rule = cases[i].allowed;
		struct destination asked;

		assert_true(destination_parse(&asked, str_of(cases[i].asked)));
		if (destination_is_allowed(&asked, &(struct strings){ &rule, 1, 1 }) !=
		    cases[i].want)
			fail_msg("%s with %s", cases[i].asked, rule);
	}
}

static void an_address_is_named_only_by_itself(void **state)
{
	static const struct {
		const char *allowed, *address;
		bool want;
	} cases[] = {
		{ "10.0.0.1", "10.0.0.1", true },   { "10.0.0.1:81", "10.0.0.1", false },
		{ "a.test", "10.0.0.1", false },    { "localhost:80", "::1", true },
		{ "localhost", "127.0.0.1", true }, { "localhost", "10.0.0.1", false },
	};

	(void)state;
	for (size_t i = 0; i < countof(cases); i++) {
		const char *rule = cases[i].allowed;
		struct in6_addr parsed = address(cases[i].address);

		if (address_is_named(&parsed, 80, &(struct strings){ &rule, 1, 1 }) !=
		    cases[i].want)
			fail_msg("%s with %s", cases[i].address, rule);
	}
}

static void requests_are_rewritten_or_refused(void **state)
{
	static const struct {
		const char *text;
		int status;
		const char *to, *forward;
	} cases[] = {
		{ "CONNECT a.test:443 HTTP/1.1\r\nHost: b\r\n\r\nearly", 0, "a.test:443", "early" },
		{ "PUT HTTP://A.test?q HTTP/1.0\nhost: b\nProxy-Authorization: x\nHosts: 1\n\nmore",
		  0, "a.test:80",
		  "PUT /?q HTTP/1.0\r\nHost: a.test\r\nConnection: close\r\nHosts: 1\r\n\r\n" },
		{ "PUT http://a.test/ HTTP/1.1\nConnection: X, content-length\nx: 1\nTE: a\n"
		  "Content-Length: 4\n\nbodyGET http://b.test/ HTTP/1.1\n\n",
		  0, "a.test:80",
		  "PUT / HTTP/1.1\r\nHost: a.test\r\nConnection: close\r\n"
		  "Content-Length: 4\r\n\r\nbody" },
		{ "PUT http://a.test/ HTTP/1.1\nTransfer-Encoding: Chunked\n\n"
		  "A;x\r\n0\r\n\r\n56789\r\n0\r\nSum: 1\r\n\r\nGET",
		  0, "a.test:80",
		  "PUT / HTTP/1.1\r\nHost: a.test\r\nConnection: close\r\n"
		  "Transfer-Encoding: Chunked\r\n\r\n"
		  "A;x\r\n0\r\n\r\n56789\r\n0\r\nSum: 1\r\n\r\n" },
		{ "PUT http://a.test/ HTTP/1.1\nContent-Length: 1\nTransfer-Encoding: chunked\n\n",
		  -EINVAL, NULL, "" },
		{ "PUT http://a.test/ HTTP/1.1\nContent-Length: 1\nContent-Length: 2\n\n", -EINVAL,
		  NULL, "" },
		{ "PUT http://a.test/ HTTP/1.1\nContent-Length: -1\n\n", -EINVAL, NULL, "" },
		{ "PUT http://a.test/ HTTP/1.1\nTransfer-Encoding: gzip\n\n", -EINVAL, NULL, "" },
		{ "CONNECT [::1]:1 HTTP/1.1\r\n\r\n", 0, "[::1]:1", "" },
		{ "CONNECT a.test:443 HTTP/1.1\r\n", -EAGAIN, NULL, "" },
		{ "CONNECT a.test HTTP/1.1\r\n\r\n", -EINVAL, NULL, "" },
		{ "CONNECT a.test:65536 HTTP/1.1\r\n\r\n", -EINVAL, NULL, "" },
		{ "CONNECT [::1:1 HTTP/1.1\r\n\r\n", -EINVAL, NULL, "" },
		{ "GET / HTTP/1.1\r\nHost: a.test\r\n\r\n", -EINVAL, NULL, "" },
		{ "GET http://a.test@b.test/ HTTP/1.1\r\n\r\n", -EINVAL, NULL, "" },
		{ "GET http://a.test/ HTTP/1.1\r\nA: 1\rHost: b\r\n\r\n", -EINVAL, NULL, "" },
		{ "GET http://a.test/ HTTP/1.1\r\nA: 1\r\n folded\r\n\r\n", -EINVAL, NULL, "" },
		{ "\n\n", -EINVAL, NULL, "" },
	};

	(void)state;
	for (size_t i = 0; i < countof(cases); i++) {
		scoped(arena_free) struct arena arena = { 0 };
		scoped(buf_free) struct buf forward = { 0 };
		struct request request;
		struct error err;
		int status = request_read(&request, &forward, str_of(cases[i].text), &err);

		if (status != cases[i].status)
			fail_msg("case %zu: got %d", i, status);
		assert_string_equal(buf_str(&forward).data, cases[i].forward);
		if (status == 0)
			assert_string_equal(destination_text(&request.to, &arena), cases[i].to);
	}
}

static void no_proxy_is_read_as_other_programs_read_it(void **state)
{
	static const struct {
		const char *no_proxy, *host;
		bool direct;
	} cases[] = {
		{ "", "a.test", false },
		{ "*", "a.test", true },
		{ "b.test, a.test", "a.test", true },
		{ ".a.test", "x.a.test", true },
		{ "a.test", "xa.test", false },
		{ "a.test:81", "a.test", false },
		{ "10.0.0.0/8", "10.1.2.3", true },
		{ "10.0.0.0/16", "10.1.2.3", false },
		{ "", "localhost", true },
	};

	(void)state;
	setenv("http_proxy", "proxy.test:8080", 1);
	unsetenv("NO_PROXY");
	for (size_t i = 0; i < countof(cases); i++) {
		scoped(arena_free) struct arena arena = { 0 };
		struct upstreams upstreams = { 0 };
		struct request request = { 0 };

		setenv("no_proxy", cases[i].no_proxy, 1);
		upstreams_find(&upstreams, false, &arena);
		assert_true(destination_parse(&request.to, str_of(cases[i].host)));
		request.to.port = 80;
		if (!upstream_for(&upstreams, &request) != cases[i].direct)
			fail_msg("%s with %s", cases[i].host, cases[i].no_proxy);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(only_public_addresses_have_no_kind),
		cmocka_unit_test(allowances_match_whole_names),
		cmocka_unit_test(an_address_is_named_only_by_itself),
		cmocka_unit_test(requests_are_rewritten_or_refused),
		cmocka_unit_test(no_proxy_is_read_as_other_programs_read_it),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
