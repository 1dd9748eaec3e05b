/* <linux/kfd_ioctl.h> includes this path, which Debian's kernel headers leave to libdrm. */
#include <drm.h>
