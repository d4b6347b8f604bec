/*
 * line.h: what a shell's hook runs before each line that is typed in a workspace. Needs only libc.
 *
 *   HOSTGATE_LINE=TEXT hostgate-guard --line STATE SHELL PID [ALIAS=TEXT...]
 *
 * Most lines are let through here, with the daemon's help. Any other goes to "hostgate typed",
 * which exits with LINE_REFUSED if the hook is to abandon the line. If it has begun to follow an
 * edit or a build, it leaves the file STATE/run/line-PID. Whenever the hook finds that, it runs
 *
 *   hostgate typed --state STATE --end PID
 */
#ifndef SHIM_LINE_H
#define SHIM_LINE_H

/* arguments are those after --line, and at least three. Returns an exit status. */
int line_screen(char **arguments);

#endif
