/* Fails a test in which the window's main thread waits on a file or a worker.
 *
 * The calls of libc that name a file, and poll(), go through here. One counts when the main loop is
 * dispatching, and when the nearest caller outside libc, GLib and gdk-pixbuf is this program. What
 * GTK reads for itself does not count, nor do the system's files and those of the build. */
#pragma once

/* Call it on the main thread. */
void sts_wait_guard_start(void);
/* For benchmarks, since each wait for the X server costs a backtrace. */
void sts_wait_guard_stop(void);

/* From now on a wait is counted in @count instead; NULL makes it fatal again. */
void sts_wait_guard_count_in(int *count);
