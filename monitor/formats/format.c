#include "formats/format.h"

#include "formats/builder.h"
#include "formats/gitconfig.h"
#include "formats/splice.h"

static const struct format formats[] = {
	{ "dotenv", dotenv_read, .strict = false },
	{ "gitconfig", gitconfig_read, gitconfig_splice, .flat = true, .strict = true },
	{ "ini", ini_read, .strict = true },
	{ "json", json_read, json_splice, .strict = true },
	{ "jsonc", jsonc_read, json_splice, .strict = false },
	{ "lines", lines_read, .strict = false },
	{ "npmrc", npmrc_read, .strict = false },
	{ "plainlines", plainlines_read, .strict = false },
	{ "properties", properties_read, .strict = false },
	{ "toml", toml_read, .strict = true },
	{ "xml", xml_read, .strict = true },
	{ "yaml", yaml_read, .strict = true },
	{ "yamldocs", yamldocs_read, .strict = true },
};

const struct format *format_find(const char *name)
{
	for (size_t i = 0; i < countof(formats); i++)
		if (streq(formats[i].name, name))
			return &formats[i];
	return NULL;
}

bool format_has_conflict(struct str text)
{
	static const char *const markers[] = { "<<<<<<<", "=======", ">>>>>>>" };
	size_t found = 0;

	for (struct str line; found < countof(markers) && str_take_line(&text, &line);) {
		size_t len = strlen(markers[found]);

		found += str_starts(line, markers[found]) &&
			 (line.len == len || line.data[len] == ' ');
	}
	return found == countof(markers);
}
