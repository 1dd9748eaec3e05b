/* The render node: it answers the questions that libdrm asks, and does no work. */
#ifndef SIM_DRIVER_RENDER_H
#define SIM_DRIVER_RENDER_H

int sim_render_ioctl(unsigned long request, void *argument);

#endif
