#include "store/leveldb/disk/rg-mapping.h"

#include <pthread.h>
#include <setjmp.h>
#include <signal.h>
#include <stdatomic.h>

static _Thread_local sigjmp_buf *volatile bus_error_exit;

static void on_bus_error(int number) {
  if (bus_error_exit != NULL)
    siglongjmp(*bus_error_exit, 1);
  signal(number, SIG_DFL);
  raise(number);
}

static void catch_bus_errors(void) {
  sigaction(SIGBUS, &(struct sigaction){.sa_handler = on_bus_error, .sa_flags = SA_NODEFER}, NULL);
}

gboolean rg_mapping_copy(RgCopyFunc copy, void *to, const void *from, gsize len) {
  static pthread_once_t once = PTHREAD_ONCE_INIT;
  pthread_once(&once, catch_bus_errors);
  sigjmp_buf exit;
  if (sigsetjmp(exit, 0) != 0) {
    bus_error_exit = NULL;
    return FALSE;
  }
  bus_error_exit = &exit;
  atomic_signal_fence(memory_order_seq_cst);
  copy(to, from, len);
  atomic_signal_fence(memory_order_seq_cst);
  bus_error_exit = NULL;
  return TRUE;
}
