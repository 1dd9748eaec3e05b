#include "tools/sim/shader/pool.h"

#include <pthread.h>
#include <signal.h>

#include "tools/sim/shader/bits.h"
#include "tools/sim/shader/settings.h"

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t posted = PTHREAD_COND_INITIALIZER, finished = PTHREAD_COND_INITIALIZER;
static void (*current_job)(unsigned thread);
static unsigned started, vacancies, busy;

static void *help(void *thread)
{
	pthread_mutex_lock(&lock);
	for (;;) {
		while (!vacancies)
			pthread_cond_wait(&posted, &lock);
		vacancies--;
		busy++;
		pthread_mutex_unlock(&lock);
		current_job((uintptr_t)thread);
		pthread_mutex_lock(&lock);
		vacancies = 0; /* a job returns when its work is all taken */
		if (!--busy)
			pthread_cond_signal(&finished);
	}
	return NULL;
}

/* The client's signals must go to the client's threads.  Fewer helpers than wanted will do. */
static void start_helpers(unsigned count)
{
	sigset_t all, previous;
	pthread_t thread;

	sigfillset(&all);
	pthread_sigmask(SIG_SETMASK, &all, &previous);
	while (started < count && !pthread_create(&thread, NULL, help, (void *)(started + 1ul))) {
		pthread_detach(thread);
		started++;
	}
	pthread_sigmask(SIG_SETMASK, &previous, NULL);
}

void pool_run(void (*job)(unsigned thread), uint64_t helpers)
{
	helpers = MIN(helpers, settings()->threads - 1);
	if (started < helpers)
		start_helpers(helpers);
	pthread_mutex_lock(&lock);
	current_job = job;
	vacancies = helpers;
	pthread_mutex_unlock(&lock);
	if (helpers)
		pthread_cond_broadcast(&posted);
	job(0);
	pthread_mutex_lock(&lock);
	vacancies = 0;
	while (busy)
		pthread_cond_wait(&finished, &lock);
	pthread_mutex_unlock(&lock);
}
