/* Java's BigDecimal as HBase stores it: a 32-bit scale s and a two's-complement integer n, meaning n / 10^s. */
#include "store/filter/rg-comparator-private.h"

enum { SCALE_BYTES = 4, MAX_LIMBS = RG_MAX_DECIMAL_BYTES / 4 + 2 };

typedef struct {
  int sign;
  gint64 scale;
  guint n_limbs;
  guint32 limbs[MAX_LIMBS]; /* of the magnitude, least first; the last is not zero */
} Decimal;

gboolean rg_decimal_is_valid(RgSlice bytes) {
  return bytes.len > SCALE_BYTES && bytes.len <= RG_MAX_DECIMAL_BYTES;
}

static void decode(RgSlice bytes, Decimal *self) {
  gint32 scale;
  memcpy(&scale, bytes.data, sizeof scale);
  self->scale = GINT32_FROM_BE(scale);

  gsize n_bytes = bytes.len - SCALE_BYTES;
  gboolean negative = bytes.data[SCALE_BYTES] >= 0x80;
  self->n_limbs = (n_bytes + 3) / 4;
  memset(self->limbs, 0, self->n_limbs * sizeof *self->limbs);
  guint carry = negative;
  for (gsize i = 0; i < n_bytes; i++) {
    guint8 byte = bytes.data[bytes.len - 1 - i];
    carry += negative ? (guint8)~byte : byte;
    self->limbs[i / 4] |= (carry & 0xFF) << (i % 4 * 8);
    carry >>= 8;
  }
  while (self->n_limbs > 0 && self->limbs[self->n_limbs - 1] == 0)
    self->n_limbs--;
  self->sign = negative ? -1 : self->n_limbs > 0;
}

static void multiply(Decimal *self, guint32 factor) {
  guint64 carry = 0;
  for (guint i = 0; i < self->n_limbs; i++) {
    carry += (guint64)self->limbs[i] * factor;
    self->limbs[i] = (guint32)carry;
    carry >>= 32;
  }
  if (carry > 0)
    self->limbs[self->n_limbs++] = (guint32)carry;
}

/* Brings @coarse, which is not zero, to the scale of @fine, but stops once it has more limbs, and so is the greater. */
static int compare_magnitudes(Decimal *coarse, const Decimal *fine) {
  static const guint32 powers[] = {1, 10, 100, 1000, 10000, 100000, 1000000, 10000000, 100000000, 1000000000};
  while (coarse->scale < fine->scale && coarse->n_limbs <= fine->n_limbs) {
    gint64 digits = MIN(fine->scale - coarse->scale, 9);
    multiply(coarse, powers[digits]);
    coarse->scale += digits;
  }
  if (coarse->n_limbs != fine->n_limbs)
    return coarse->n_limbs > fine->n_limbs ? 1 : -1;
  for (guint i = fine->n_limbs; i-- > 0;) {
    if (coarse->limbs[i] != fine->limbs[i])
      return coarse->limbs[i] > fine->limbs[i] ? 1 : -1;
  }
  return 0;
}

int rg_decimal_compare(RgSlice a, RgSlice b) {
  Decimal left;
  Decimal right;
  decode(a, &left);
  decode(b, &right);
  if (left.sign != right.sign || left.sign == 0)
    return left.sign - right.sign;
  return left.sign *
         (left.scale <= right.scale ? compare_magnitudes(&left, &right) : -compare_magnitudes(&right, &left));
}
