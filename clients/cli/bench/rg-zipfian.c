/* The method is that of Gray and others, "Quickly generating billion-record synthetic databases". */
#include "clients/cli/bench/rg-zipfian.h"

#include <math.h>

#define THETA 0.99
#define ZETA_OF_TWO (1 + pow(0.5, THETA))

enum { EXACT_TERMS = 10000 };

/* After the first terms, an integral is as good as the sum. */
static double zeta(guint32 count) {
  guint32 exact = MIN(count, EXACT_TERMS);
  double sum = (pow(count + 0.5, 1 - THETA) - pow(exact + 0.5, 1 - THETA)) / (1 - THETA);
  for (guint32 k = 1; k <= exact; k++)
    sum += pow(k, -THETA);
  return sum;
}

RgZipfian rg_zipfian(guint32 count) {
  RgZipfian self = {.count = count, .zeta = zeta(count)};
  if (count > 2)
    self.eta = (1 - pow(2.0 / count, 1 - THETA)) / (1 - ZETA_OF_TWO / self.zeta);
  return self;
}

guint32 rg_zipfian_rank(const RgZipfian *self, double chance) {
  if (chance * self->zeta < ZETA_OF_TWO)
    return chance * self->zeta < 1 ? 0 : 1;
  double rank = self->count * pow(self->eta * (chance - 1) + 1, 1 / (1 - THETA));
  return MIN((guint32)rank, self->count - 1);
}
