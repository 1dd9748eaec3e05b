#ifndef DISPATCH_LOG_H
#define DISPATCH_LOG_H

/* One line on stderr.  Control characters, which a tensor's name may hold, become '?'. */
void log_line(const char *format, ...) __attribute__((format(printf, 1, 2)));

#endif
