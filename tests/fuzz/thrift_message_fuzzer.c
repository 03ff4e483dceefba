/* The message scanner: cutting the input changes nothing, and the reader agrees on where a whole message ends. */
#include <stdint.h>

#include "thrift/rg-generated.h"
#include "thrift/rg-message.h"

enum { LIMIT = 2000 };

static void read_as(RgWireReader in, GType type) {
  RG_AUTO_OBJECT gpointer object = rg_generated_read(&in, type, NULL);
  g_auto(RgWireWriter) out = {.compact = !in.compact};
  if (object != NULL)
    rg_generated_write(&out, object);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  RgMessage whole = {0}, cut = {0};
  RgMessageState state = rg_message_scan(&whole, data, size, LIMIT), cut_state = RG_MESSAGE_PARTIAL;
  for (size_t len = 0; len <= size && cut_state == RG_MESSAGE_PARTIAL; len++)
    cut_state = rg_message_scan(&cut, data, len, LIMIT);
  g_assert_cmpint(cut_state, ==, state);

  RgWireReader in = rg_wire_reader(data, size, FALSE);
  rg_wire_read_header(&in);
  read_as(in, HB2_TYPE_T_TABLE_DESCRIPTOR);
  read_as(in, HB1_TYPE_T_ROW_RESULT);
  rg_wire_skip(&in, T_STRUCT);
  if (state == RG_MESSAGE_COMPLETE) {
    g_assert_null(in.fault);
    g_assert_cmpuint(whole.len, ==, (gsize)(in.at - data));
    g_assert_cmpuint(whole.len, ==, cut.len);
    g_assert_cmpuint(whole.n_elements, ==, cut.n_elements);
  }
  return 0;
}
