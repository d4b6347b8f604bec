#include "sandbox/briefing.h"

#include "base/io.h"
#include "base/text.h"
#include "workspace/folder.h"

#define START "<!-- hostgate run rewrites this part at each start. -->\n"
#define END "<!-- The end of hostgate's part. -->\n"

const char *briefing_remove(const char *text, struct arena *arena)
{
	const char *start = strstr(text, START), *end = start ? strstr(start, END) : NULL;

	if (!end)
		return text;
	return arena_printf(arena, "%.*s%s", (int)(start - text), text, end + strlen(END));
}

static void describe_work(struct buf *out, const struct plan *plan)
{
	buf_adds(out, "- Tools outside would run some files on their own: git hooks and config, "
		      "install scripts, editor tasks, .envrc, agents' settings and the like. ");
	if (plan->direct)
		buf_adds(out, "hostgate moves your changes to those into quarantine as you write "
			      "them, so such a write may be undone, or fail with \"no such file\". "
			      "Nothing is lost. Do not write it again or work round it.\n");
	else
		buf_adds(out, "Your changes to those work in here, but hostgate holds them back "
			      "from the real folder. Keep worktrees within the project.\n");
	buf_adds(out, "- The person reviews what is held, outside. You cannot approve it. Say in "
		      "your answer which such files you changed.\n");
}

static void describe_network(struct buf *out, const struct plan *plan)
{
	buf_adds(out, "- The network is only the proxy in $https_proxy, which allows");
	vec_each (host, &plan->hosts)
		buf_printf(out, "%s %s", host == plan->hosts.at ? "" : ",", *host);
	buf_printf(out,
		   "%s. If you need another host, ask the person to run outside: "
		   "`hostgate runs allow HOST`.\n",
		   plan->hosts.len ? "" : " no host");
	vec_each (port, &plan->published)
		buf_printf(out, "- The person reaches your port %u at localhost:%u.\n",
			   port->inside, port->outside);
	if (!plan->published.len)
		buf_adds(out, "- The person can reach a server of yours only if they start the run "
			      "with `--publish PORT`.\n");
}

/* What the file holds in the lasting home. NULL if it is there, but is no text to add to. */
static const char *present_text(const struct plan *plan, struct arena *arena)
{
	scoped(buf_free) struct buf bytes = { 0 };
	struct file_info info;

	if (!plan->private_home)
		return "";
	scoped(drop_fd) int home = open(plan->private_home, O_PATH | O_DIRECTORY | O_CLOEXEC);

	if (home < 0)
		return "";
	if (folder_read_at(home, plan->briefing_file, &info, &bytes) < 0 ||
	    info.kind > FILE_REGULAR || strlen(buf_str(&bytes).data) != bytes.len)
		return NULL;
	return arena_strdup(arena, buf_str(&bytes).data);
}

void briefing_compose(struct plan *plan, struct arena *arena)
{
	scoped(buf_free) struct buf text = { 0 };
	const char *present = plan->briefing_file ? present_text(plan, arena) : NULL;

	if (!present)
		return;
	/* First, since an agent appends what it is to remember. */
	buf_printf(&text,
		   START
		   "# Where you are\n\n"
		   "You are in the sandbox of `hostgate run`, on the person's machine.\n\n"
		   "- Work in the project, %s. The system is read-only, and this home is not "
		   "the person's: their files, keys, sockets and processes are out of reach.\n",
		   text_safe(arena, plan->root));
	describe_work(&text, plan);
	describe_network(&text, plan);
	plan->briefing =
		arena_printf(arena, "%s" END "%s", text.data, briefing_remove(present, arena));
}
