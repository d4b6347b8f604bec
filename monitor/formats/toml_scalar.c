#include "formats/toml_scalar.h"

#include "base/text.h"
#include "formats/bytes.h"

static const char *decode_escape(struct buf *out, struct str text, size_t *at, bool multiline)
{
	static const char names[] = "btnfre\"\\", meanings[] = "\b\t\n\f\r\x1b\"\\";
	int c = str_at(text, *at);

	if (multiline && one_of(str_at(text, str_skip(text, *at, BLANKS)), "\r\n")) {
		*at = str_skip(text, *at, SPACES);
		return NULL;
	}
	if (one_of(c, names)) {
		buf_addc(out, meanings[strchr(names, c) - names]);
		++*at;
		return NULL;
	}
	size_t digits = c == 'x' ? 2 : c == 'u' ? 4 : 8;
	int64_t code = one_of(c, "xuU") ? str_hex(text, *at + 1, digits) : -1;

	if (code < 0 || code > 0x10ffff || (code >= 0xd800 && code <= 0xdfff))
		return "a string has an invalid escape";
	utf8_encode(out, (uint32_t)code);
	*at += digits + 1;
	return NULL;
}

/* Takes a run of quotes in a multi-line string. Returns whether it closes the string. */
static bool take_quotes(struct buf *out, struct str text, size_t *at)
{
	size_t run = 1;

	while (run < 5 && str_at(text, *at + run) == text.data[*at])
		run++;
	buf_add(out, text.data + *at, run < 3 ? run : run - 3);
	*at += run;
	return run >= 3;
}

const char *toml_string(struct buf *out, struct str text, size_t *at)
{
	int quote = str_at(text, (*at)++);
	bool multiline = str_at(text, *at) == quote && str_at(text, *at + 1) == quote;
	const char *problem = NULL;

	if (multiline) {
		*at += 2;
		*at += str_at(text, *at) == '\r';
		*at += str_at(text, *at) == '\n';
	}
	while (!problem) {
		int c = str_at(text, *at);

		if (c < 0 || (c == '\n' && !multiline))
			return "a string is not closed";
		if (c == quote && multiline) {
			if (take_quotes(out, text, at))
				break;
			continue;
		}
		++*at;
		if (c == quote)
			break;
		if (c == '\\' && quote == '"')
			problem = decode_escape(out, text, at, multiline);
		else if (c != '\r')
			buf_addc(out, (char)c);
	}
	return problem;
}

static bool take(struct str *word, const char *set)
{
	if (!one_of(str_at(*word, 0), set))
		return false;
	*word = str_from(*word, 1);
	return true;
}

/* Takes digits, with single underscores between them. */
static bool take_digits(struct str *word, const char *digits)
{
	do {
		if (!take(word, digits))
			return false;
		*word = str_from(*word, str_skip(*word, 0, digits));
	} while (take(word, "_"));
	return true;
}

bool toml_is_number(struct str word)
{
	int base = str_at(word, 0) == '0' ? str_at(word, 1) : -1;

	if (one_of(base, "xob")) {
		const char *digits = base == 'x'   ? DIGITS "abcdefABCDEF"
				     : base == 'o' ? "01234567"
						   : "01";

		word = str_from(word, 2);
		return take_digits(&word, digits) && !word.len;
	}
	take(&word, "+-");
	if (str_eq(word, str_of("inf")) || str_eq(word, str_of("nan")))
		return true;
	if (!take(&word, "0") && !take_digits(&word, DIGITS))
		return false;
	if (take(&word, ".") && !take_digits(&word, DIGITS))
		return false;
	if (take(&word, "eE")) {
		take(&word, "+-");
		return take_digits(&word, DIGITS) && !word.len;
	}
	return !word.len;
}

/* Takes a number of exactly so many digits. Returns -1 if there is none, or it is too large. */
static int take_field(struct str *word, int digits, int most)
{
	int value = 0;

	while (digits--) {
		value = value * 10 + str_at(*word, 0) - '0';
		if (!take(word, DIGITS))
			return -1;
	}
	return value <= most ? value : -1;
}

static bool take_date(struct str *word)
{
	static const int days[] = { 31, 28, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31 };
	int year = take_field(word, 4, 9999);
	int month = year >= 0 && take(word, "-") ? take_field(word, 2, 12) : -1;
	bool leap = year % 4 == 0 && (year % 100 != 0 || year % 400 == 0);

	return month > 0 && take(word, "-") &&
	       take_field(word, 2, days[month - 1] + (month == 2 && leap)) > 0;
}

static bool take_hour_and_minute(struct str *word)
{
	return take_field(word, 2, 23) >= 0 && take(word, ":") && take_field(word, 2, 59) >= 0;
}

static bool take_time(struct str *word)
{
	if (!take_hour_and_minute(word))
		return false;
	if (!take(word, ":"))
		return true;
	if (take_field(word, 2, 60) < 0)
		return false;
	if (!take(word, "."))
		return true;
	size_t fraction = str_skip(*word, 0, DIGITS);

	*word = str_from(*word, fraction);
	return fraction > 0;
}

bool toml_is_moment(struct str word)
{
	if (str_at(word, 2) == ':')
		return take_time(&word) && !word.len;
	if (!take_date(&word))
		return false;
	if (!word.len)
		return true;
	if (!take(&word, "Tt ") || !take_time(&word))
		return false;
	if (take(&word, "+-"))
		return take_hour_and_minute(&word) && !word.len;
	take(&word, "Zz");
	return !word.len;
}
