/* Functions in kfd/ return 0 or -errno and leave a message here.  They neither print nor exit. */
#ifndef KFD_ERROR_H
#define KFD_ERROR_H

#define KFD_ERROR_BYTES 400

/* Stores "cannot ACTION: strerror(-err)" and returns err. */
int kfd_fail(int err, const char *action, ...) __attribute__((format(printf, 2, 3)));

/* Stores a whole message, for causes that errno would not explain, and returns err. */
int kfd_explain(int err, const char *message, ...) __attribute__((format(printf, 2, 3)));

/* The calling thread's last message. */
const char *kfd_error(void);

#endif
