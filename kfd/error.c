#include "kfd/error.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

static _Thread_local char last_error[KFD_ERROR_BYTES];

int kfd_explain(int err, const char *message, ...)
{
	char text[KFD_ERROR_BYTES]; /* an argument may be the last message */
	va_list args;

	va_start(args, message);
	vsnprintf(text, sizeof(text), message, args);
	va_end(args);
	memcpy(last_error, text, sizeof(text));
	return err;
}

int kfd_fail(int err, const char *action, ...)
{
	char text[KFD_ERROR_BYTES];
	va_list args;

	va_start(args, action);
	vsnprintf(text, sizeof(text), action, args);
	va_end(args);
	return kfd_explain(err, "cannot %s: %s", text, strerror(-err));
}

const char *kfd_error(void)
{
	return last_error;
}
