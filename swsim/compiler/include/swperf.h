/* The vendor's event counters. Any penv_ function links, and counts nothing. */
#ifndef __SWSIM_SWPERF_H
#define __SWSIM_SWPERF_H

void penv_slave_float_ipc_init();
void penv_slave_float_ipc_count();

#endif
